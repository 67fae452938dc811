"""A picture or a PDF has no properties, so it is private if only private notes embed it."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from vaultd.index.catalog import Catalog
from vaultd.layout.places import NOTES
from vaultd.layout.view import View
from vaultd.notes.attachments import is_pdf
from vaultd.notes.resolve import resolve

_EMBEDDING = "SELECT target, path, layer, private FROM links JOIN files USING (key) WHERE links.name = ? AND embed"


class Embed(NamedTuple):
    file: str
    note: str
    layer: str | None
    marked: bool
    """Whether the note says that it is private."""


def is_embedded_privately(catalog: Catalog, view: View, name: str) -> bool:
    """Whether any private note embeds some file of that `link_name`."""
    return any(view.is_private(note, marked) for _, note, _, marked in catalog.rows(_EMBEDDING, name))


def embeds_of(catalog: Catalog, name: str, namesakes: Collection[str]) -> list[Embed]:
    """`namesakes` are all the files of that `link_name`, among which a link chooses."""
    return [
        Embed(file, note, layer, bool(marked))
        for target, note, layer, marked in catalog.rows(_EMBEDDING, name)
        if (file := resolve(target, note, namesakes))
    ]


def embeds_of_pdfs(catalog: Catalog) -> list[Embed]:
    """Of those that the index reads."""
    by_name: dict[str, list[str]] = {}
    for name, path in catalog.rows("SELECT name, path FROM files WHERE name LIKE '%.pdf'"):
        by_name.setdefault(name, []).append(path)
    embeds = (embed for name, paths in by_name.items() for embed in embeds_of(catalog, name, paths))
    return [embed for embed in embeds if is_pdf(embed.file)]


def only_in_private(view: View, embeds: Iterable[Embed]) -> set[str]:
    """Only the owner's own notes can share such a file. An agent could write a memory that embeds it."""
    shut, shared = set(), set()
    for embed in embeds:
        if view.is_private(embed.note, embed.marked):
            shut.add(embed.file)
        elif embed.layer == NOTES:
            shared.add(embed.file)
    return shut - shared
