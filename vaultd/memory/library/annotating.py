"""Annotate a document: a note of its own that links to the passage, so that the document is never edited."""

import re

from vaultd.errors import BadInput
from vaultd.index.record import Record
from vaultd.layout.places import NOTES
from vaultd.layout.rules import is_note
from vaultd.memory.batch import Batch
from vaultd.memory.keyed import Key
from vaultd.memory.library.excerpts import Text
from vaultd.memory.library.filing import add_note
from vaultd.memory.library.holdings import annotates, find, notes_held
from vaultd.memory.library.reading import split_line, with_text
from vaultd.memory.results import Receipt, receipt
from vaultd.memory.text import checked_text, cut, one_line
from vaultd.notes.blocks import read_blocks
from vaultd.notes.names import text_hash

_QUOTE = 200
_NOT_IN_A_LINK = re.compile(r"[#|^\[\]\\:]|%%")


def annotate(batch: Batch, ref: str, text: str, page: int | None, at: int | str | None, key: Key | None) -> Receipt:
    text, (ref, line) = checked_text(text), split_line(ref)
    at = line if at is None else at
    document = with_text(batch, find(batch, ref, key), key)
    if document.archived:
        raise BadInput(f"{document.id} is in the archive", "Restore it first.")
    whole = Text(document)
    span = None if page is None else whole.page(page)
    if at is not None:
        span = whole.line(at) if isinstance(at, int) else whole.words(at, span)
        page = whole.page_at(span.start)
    quoted = span and (at is not None or not document.paged)
    quote = cut(one_line(whole.text[span.start : span.end]), _QUOTE)[0] if span and quoted else ""
    page = page if document.paged else None
    for each in notes_held(batch, key):
        place = (each.properties.text("quote") or "", each.properties.integer("page"))
        if annotates(batch, each, document) and (text_hash(each.body), *place) == (text_hash(text), quote, page):
            return receipt(each, new=False)
    properties = {
        "annotates": _link(document, page, span.start if span else None),
        "document": document.id,
        "page": page,
        "quote": quote or None,
        "room": document.properties.text("room"),
        "private": batch.is_private(document) or None,
    }
    record = add_note(batch, text, properties, key, folder="Annotations", name=text)
    batch.log("annotate", record)
    return receipt(record)


def _link(document: Record, page: int | None, offset: int | None) -> str:
    """To the page, or the nearest heading above: a block link would need a mark written into the document."""
    name = document.path if document.layer == NOTES else document.path.rpartition("/")[2]
    anchor = ""
    if page:
        anchor = f"Page {page}" if is_note(name) else f"page={page}"
    elif offset is not None and is_note(name):
        above = [each.text for each in read_blocks(document.text, document.body_start).headings if each.start <= offset]
        anchor = one_line(_NOT_IN_A_LINK.sub(" ", above[-1])) if above else ""
    return f"[[{name[:-3] if is_note(name) else name}{'#' if anchor else ''}{anchor}]]"
