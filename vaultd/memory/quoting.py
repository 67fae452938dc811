"""Files that are private for another's sake: a PDF that only private notes embed, an annotation of a hidden file."""

from collections.abc import Iterator
from dataclasses import replace

from vaultd.index.catalog import Catalog
from vaultd.index.index import Index
from vaultd.index.record import Record
from vaultd.layout.view import View
from vaultd.memory.embeds import embeds_of_pdfs, only_in_private
from vaultd.notes.resolve import link_name, resolve

_Document = tuple[str, str, str | None, bool]
"""What `View.sees` asks about."""

_FILES = "SELECT path, scope, layer, private FROM files WHERE"


def with_quoting(index: Index, view: View) -> View:
    """The view, knowing which files those are."""
    pairs = index.derived("annotated", lambda catalog: list(_annotated(catalog)))
    pdfs = frozenset(only_in_private(view, index.derived("embedded", embeds_of_pdfs)))
    discreet = replace(view, sees_private=False, quoting=pdfs)
    return replace(view, quoting=pdfs | {path for path, document in pairs if not discreet.sees(*document)})


def _annotated(catalog: Catalog) -> Iterator[tuple[str, _Document]]:
    for note in catalog.records("key IN (SELECT key FROM labels WHERE kind = '.annotates') AND +layer = 'knowledge'"):
        yield from ((note.path, document) for document in _documents(catalog, note))


def _documents(catalog: Catalog, note: Record) -> list[_Document]:
    """By id and by link. If neither leads anywhere the document was moved, and any file of its name may be it."""
    target = (note.properties.text("annotates") or "").strip("[]").partition("|")[0].partition("#")[0]
    namesakes = catalog.rows(f"{_FILES} name = ?", link_name(target))
    linked = resolve(target, note.path, (path for path, *_ in namesakes))
    by_id = catalog.rows(f"{_FILES} id = ?", note.properties.text("document"))
    return [*by_id, *(each for each in namesakes if each[0] == linked)] or namesakes
