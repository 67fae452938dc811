"""What a scope's Library holds: its notes, the originals beside them, and files that were dropped in by hand."""

import posixpath
from dataclasses import replace

from vaultd.errors import Ambiguous, NotFound, WrongKey
from vaultd.index.entry import read_record
from vaultd.index.record import Record
from vaultd.index.scanner import MAX_FILE_BYTES, read_file, scan
from vaultd.layout.places import counterpart, folder_of
from vaultd.layout.rules import ORIGINAL, is_note, is_original
from vaultd.memory.keyed import Key
from vaultd.memory.library.kinds import KINDS, LAYER, PICTURE, kind_of
from vaultd.memory.library.privacy import says_private
from vaultd.memory.library.reach import Reach
from vaultd.memory.library.results import Document, Original
from vaultd.memory.shelf import Shelf
from vaultd.memory.text import linked_name
from vaultd.notes.names import memory_name, name_key, path_key, stem
from vaultd.notes.resolve import link_name, resolve

SEALED = "sealed"
"""The extension of a keyed original."""
MOST_SEALED = MAX_FILE_BYTES - 64
"""The largest file that can still be read once it is encrypted."""


def is_annotation(record: Record) -> bool:
    return "annotates" in record.properties


def annotates(shelf: Shelf, note: Record, document: Record) -> bool:
    """By id, or else by the link, which is all that a person writes and which Obsidian keeps right."""
    target = (note.properties.text("annotates") or "").strip("[]").partition("|")[0].partition("#")[0]
    linked = False
    if target and link_name(target) == link_name(document.path):
        namesakes = shelf.ask(lambda catalog: catalog.rows("SELECT path FROM files WHERE name = ?", link_name(target)))
        linked = resolve(target, note.path, {document.path, *(path for (path,) in namesakes)}) == document.path
    return is_annotation(note) and (linked or note.properties.text("document") == document.id)


def kind(record: Record) -> str:
    written = record.properties.text("kind") or ""
    return written if written in KINDS.values() else kind_of(record.path) or "markdown"


def describe(record: Record) -> Document:
    properties = record.properties
    return Document(
        id=record.id,
        path=record.path,
        title=record.title,
        topic=properties.text("room"),
        kind=kind(record),
        caption=(caption_of(record) or None) if kind(record) == PICTURE else None,
        source=properties.text("source"),
        pages=properties.integer("pages") if record.paged else None,
        created=properties.text("created"),
        scope=record.scope,
    )


def caption_of(record: Record) -> str:
    return record.body.replace(f"!{record.properties.text('original')}", "").strip()


def notes_held(shelf: Shelf, key: Key | None) -> list[Record]:
    """Annotations too, and with a key what it opens."""
    keyed = [record for record, _ in key.notes() if record.layer == LAYER and not record.archived] if key else []
    return [*shelf.live(LAYER), *(key.opened(record) for record in keyed if key)]


def documents(shelf: Shelf, key: Key | None, topic: str | None = None) -> list[Record]:
    """By topic, then by title."""
    held = [record for record in [*notes_held(shelf, key), *loose_files(shelf)] if not is_annotation(record)]
    chosen = [record for record in held if not topic or _topic(record) == name_key(topic)]
    return sorted(chosen, key=lambda record: (_topic(record), name_key(record.title), record.path))


def loose_files(shelf: Shelf, *, archived: bool = False) -> list[Record]:
    """Files that the Library could read but the index does not. Each gets a record that has no text."""
    paths = (path for scope in sorted(shelf.view.scopes) for path in _unindexed(shelf, scope, archived))
    records = (read_record(path, b"", shelf.rules)[0] for path in paths if kind_of(path) and not is_original(path))
    seen = [record for record in records if record.layer == LAYER and shelf.sees(record)]
    if shelf.view.sees_private:
        return seen
    embedded = Reach(shelf).only_private_notes_embed
    return [record for record in seen if not (says_private(shelf.root / record.path) or embedded(record.path))]


def find(shelf: Shelf, ref: str, key: Key | None, *, archived: bool = False) -> Record:
    """Whatever `show` would find, and loose files and keyed titles. The Library's own win over a namesake."""
    try:
        found = shelf.find(ref, archived=archived)
        if (found.layer == LAYER and found.archived == archived) or path_key(found.path) in path_key(ref):
            return found
        failure: Exception | None = None
    except (NotFound, Ambiguous) as error:
        failure = error
    wanted = name_key(ref.replace("\\", "/"))
    held = loose_files(shelf, archived=True) if archived else documents(shelf, key)
    named = [record for record in held if wanted in map(name_key, _names(record))]
    if len(named) > 1:
        raise Ambiguous(f"`{ref}` could be {', '.join(record.path for record in named[:5])}")
    if named:
        return stored(shelf, named[0])
    if failure:
        raise failure
    return found


def stored(shelf: Shelf, record: Record) -> Record:
    """A decrypted note as it is on disk."""
    return next(iter(shelf.select("path = ?", (record.path,), lambda each: False)), record)


def opened(record: Record, key: Key | None) -> Record:
    if record.keyed and key is None:
        raise WrongKey(f"{record.id} is keyed")
    return key.opened(record) if record.keyed and key else record


def original_path(shelf: Shelf, record: Record) -> str | None:
    """Usually beside the note, but either of the two may have been moved or archived alone."""
    if not is_note(record.path):
        return record.path
    name = sealed_name(record.id) if record.keyed else linked_name(record.properties.text("original") or "")
    beside = posixpath.join(posixpath.dirname(record.path), name)
    if record.layer != LAYER or not is_original(beside) or "\\" in name or "\0" in name:
        return None
    if scan(shelf.root, shelf.rules, [beside]).others:
        return beside
    elsewhere = (path for archived in (False, True) for path in _unindexed(shelf, record.scope, archived))
    return next((path for path in elsewhere if path_key(posixpath.basename(path)) == path_key(name)), None)


def original(shelf: Shelf, record: Record, key: Key | None) -> Original:
    """The file as it was added. A note that was dropped in by hand is its own original."""
    inner, path = opened(record, key), original_path(shelf, record)
    if path is None and not record.keyed and "original" not in record.properties:
        path = record.path
    try:
        if path is None or not shelf.sees(replace(record, path=path)):
            raise FileNotFoundError
        data = read_file(shelf.root, path, large=True)
    except FileNotFoundError:
        raise NotFound(f"The original of {record.id} is missing", "Wait for it to sync, or add it again.") from None
    if not (record.keyed and key):
        return Original(posixpath.basename(path), data)
    if (plain := key.open_bytes(data)) is None:
        raise WrongKey(f"The original of {record.id} is damaged", "Restore it from a backup.")
    return Original(inner.properties.text("original") or record.id, plain)


def original_name(title: str, document_id: str, extension: str) -> str:
    return f"{memory_name(title, document_id)[:-3]}{ORIGINAL}.{extension}"


def sealed_name(document_id: str) -> str:
    return f"{document_id}{ORIGINAL}.{SEALED}"


def _unindexed(shelf: Shelf, scope: str, archived: bool) -> list[str]:
    live = folder_of(scope, LAYER)
    folder = posixpath.dirname(counterpart(f"{live}/_")) if archived else live
    if (shelf.root / folder).resolve() != shelf.root / folder:
        return []
    return sorted(scan(shelf.root, shelf.rules, folder=folder).others)


def _names(record: Record) -> list[str]:
    names = [record.id, record.path, posixpath.basename(record.path), stem(record.path), record.title]
    return [*names, record.properties.text("source") or record.id]


def _topic(record: Record) -> str:
    return name_key(record.properties.text("room") or "")
