"""Bring a build of the index into line with the files."""

import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from vaultd.errors import UnreadableNote
from vaultd.index.ancestors import keep_ancestors
from vaultd.index.entry import Entry, embedded_texts, prepare, version_key
from vaultd.index.plan import Plan
from vaultd.index.progress import Progress
from vaultd.index.scanner import read_or_cause, scan
from vaultd.index.second_core import batches_ahead
from vaultd.index.store import Store
from vaultd.layout.machine import device_name
from vaultd.layout.places import under_memory
from vaultd.layout.rules import Rules, is_attachment
from vaultd.layout.state import State
from vaultd.notes.markers import conflict_sides
from vaultd.notes.pdf import PdfReader

if TYPE_CHECKING:
    from vaultd.index.vectors import VectorCache

IN_CONFLICT = "The note has git conflict markers. Keep what you want of each side, and delete the markers."

_FIRST_BATCH = 500_000
_BATCH = 2_000_000
"""Characters a commit. The first is smaller, so that a search has something to answer from."""
_PDF_SECONDS = 10
"""The longest that one PDF may hold up the others."""
_PDF_BATCH_SECONDS = 2
"""PDFs can take long for few characters, so their batches end by the clock too."""


def carry_out(
    plan: Plan, root: Path, state: State, store: Store, vectors: "VectorCache | None", progress: Progress
) -> None:
    """Files are read and embedded outside the write lock, which is held only for each batch's commit."""
    touched, removed = plan.touched, plan.removed
    for batch in _batches(plan, root, Rules.load(root, state.folder), progress):
        if vectors:
            texts = {entry.digest: entry for entry in batch if entry.digest}
            new = (texts[digest] for digest in vectors.missing(texts))
            vectors.add({entry.digest: embedded_texts(entry.record.text, entry.spans) for entry in new})
        with state.writing():
            # Another process may have written and indexed any of these since they were read.
            rules = Rules.load(root, state.folder)
            present = scan(root, rules, [*removed, *(entry.record.path for entry in batch)]).signatures
            entries = [now for entry in batch if (now := _current(entry, root, rules)) and now.record.path in present]
            indexed = {entry.record.path for entry in entries}
            # An unreadable file keeps no signature, so the next scan tries it again.
            unread = {entry.record.path for entry in entries if entry.record.role == "unreadable"}
            gone = [path for path in removed if path not in present]
            gone += [entry.record.path for entry in batch if entry.record.path not in indexed]
            if rules.settings.adopted and rules.settings.tender == device_name():
                changed = {entry.record.path: entry.record.key for entry in entries}
                known = store.catalog.known(path for path in changed if under_memory(path))
                replaced = [key for path, (key, _) in known.items() if key != changed[path]]
                keep_ancestors(state.folder, store.catalog.records_by_key(replaced).values())
            if plan.strays is not None:
                store.catalog.set_meta("strays", json.dumps(plan.strays))
                store.catalog.set_meta("generation", store.catalog.meta("generation") + 1)
            store.commit(entries, touched | {path: plan.changed[path] for path in indexed - unread}, gone)
        touched, removed = {}, []
    if plan.changed:
        progress("Indexing", len(plan.changed), len(plan.changed))


def _batches(plan: Plan, root: Path, rules: Rules, progress: Progress) -> Iterator[list[Entry]]:
    """PDFs and canvases come last, when every note has been committed."""
    ordered = sorted(plan.changed, key=lambda path: (not under_memory(path), path))
    notes, attachments = ([path for path in ordered if is_attachment(path) == wanted] for wanted in (False, True))
    done = 0
    if not ordered:
        yield []  # there may be files to remove
    for batch in chain(batches_ahead(_note_batches, notes, root, rules), _attachment_batches(attachments, root, rules)):
        progress("Indexing", done, len(ordered))
        if done:
            time.sleep(0.01)  # lets a waiting writer have the lock
        yield batch
        done += len(batch)
        if done < len(ordered):
            progress("Indexing", done, len(ordered))


def _note_batches(paths: Sequence[str], root: Path, rules: Rules) -> Iterator[list[Entry]]:
    batch, room = list[Entry](), _FIRST_BATCH
    for path in paths:
        batch.append(_prepared(path, read_or_cause(root, path) or b"", rules))
        room -= len(batch[-1].record.text) + 200
        if room <= 0:
            yield batch
            batch, room = [], _BATCH
    if batch:
        yield batch


def _attachment_batches(paths: Sequence[str], root: Path, rules: Rules) -> Iterator[list[Entry]]:
    batch, room, due = list[Entry](), _BATCH, time.monotonic() + _PDF_BATCH_SECONDS
    with PdfReader(_PDF_SECONDS) as pdfs:
        for path in paths:
            batch.append(_prepared(path, read_or_cause(root, path) or b"", rules, pdfs))
            room -= len(batch[-1].record.text)
            if room <= 0 or time.monotonic() > due:
                yield batch
                batch, room, due = [], _BATCH, time.monotonic() + _PDF_BATCH_SECONDS
    if batch:
        yield batch


def _current(entry: Entry, root: Path, rules: Rules) -> Entry | None:
    path = entry.record.path
    if is_attachment(path):
        return entry  # too slow to read again under the lock; if it has changed, so has its signature
    data = read_or_cause(root, path)
    if data is None:
        return None
    return entry if version_key(path, data, rules) == entry.record.key else _prepared(path, data, rules)


def _prepared(path: str, data: bytes | UnreadableNote, rules: Rules, pdfs: PdfReader | None = None) -> Entry:
    try:
        entry = prepare(path, data, rules, pdfs=pdfs)
        if is_attachment(path) or not conflict_sides(entry.record.text):
            return entry
        return replace(entry, record=replace(entry.record, problems=[IN_CONFLICT]))
    except Exception as error:  # noqa: BLE001 - one file must never stop the rest; `status` names it
        fault = UnreadableNote(f"vaultd failed on this file ({type(error).__name__})", "Please report it as a bug.")
        return prepare(path, fault, rules, key=version_key(path, data, rules))
