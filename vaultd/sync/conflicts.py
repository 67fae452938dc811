"""Resolve the memory's conflict copies: merge what is safe, and send the rest to review with both versions kept."""

from contextlib import suppress
from dataclasses import replace

from vaultd.errors import UnreadableNote
from vaultd.index.entry import read_record
from vaultd.index.plan import listed_strays
from vaultd.index.record import Record
from vaultd.index.scanner import read_file
from vaultd.layout.places import VERSIONS, folder_of, original_of
from vaultd.layout.rules import is_note
from vaultd.memory.batch import Batch, version_path
from vaultd.memory.proposals import propose
from vaultd.memory.text import link_to
from vaultd.notes.edits import edit_note
from vaultd.notes.names import derived_id, stem, text_hash
from vaultd.sync.ancestry import common_ancestor
from vaultd.sync.merging import Merge, merge_in_part
from vaultd.sync.page_copies import add_to_review, take_about_copy, take_review_copy
from vaultd.sync.quiet import Quiet

_LONGEST_PROPOSAL = 2000
_REASON = "conflict"


def copies_in(batch: Batch) -> list[str]:
    strays = [path for path in batch.ask(listed_strays) if batch.rules.place(path).scope == batch.scope]
    return [path for path in strays if original_of(path)]


def resolve_copy(batch: Batch, quiet: Quiet, path: str) -> bytes | None:
    """Returns the copy's bytes if all that it says is now kept elsewhere. Otherwise it stays, and `status` names it."""
    original = original_of(path) or path
    theirs_data, ours_data = _bytes(batch, path), _bytes(batch, original)
    if theirs_data is None:
        return None
    theirs = _record(batch, original, theirs_data)
    if not quiet.allows(batch, replace(theirs, path=path)):
        return None
    if ours_data is None:
        if not batch.is_free(original):
            return None
        # The other device deleted, renamed or retired the file while this one edited it. The edit lives on.
        batch.create(original, theirs_data)
    elif ours_data != theirs_data:
        ours = _record(batch, original, ours_data)
        if not (is_note(path) and ours.sound and theirs.sound and quiet.allows(batch, ours)):
            return None
        if not _take_in(batch, ours, theirs, theirs_data):
            return None
    return theirs_data


def remove_copy(batch: Batch, path: str, data: bytes) -> None:
    batch.destroy(path, data)
    if (copy := _record(batch, original_of(path) or path, data)).layer:
        batch.log("resolve", copy, reason=_REASON)


def _bytes(batch: Batch, path: str) -> bytes | None:
    with suppress(FileNotFoundError, UnreadableNote):
        return read_file(batch.root, path, large=not is_note(path))
    return None


def _record(batch: Batch, path: str, data: bytes) -> Record:
    return read_record(path, data if is_note(path) else b"", batch.rules)[0]


def _take_in(batch: Batch, ours: Record, theirs: Record, theirs_data: bytes) -> bool:
    """Whether all of the copy is now kept elsewhere."""
    if ours.role == "about":
        take_about_copy(batch, ours, theirs)
        return True
    if ours.role == "review" and not ours.archived:
        take_review_copy(batch, ours, theirs)
        return True
    merge = merge_in_part(ours.path, common_ancestor(batch, ours, theirs), batch.bytes_of(ours), theirs_data)
    if merge is None:
        return False
    contested = merge.contested_body or merge.contested_properties
    merged = batch.overwrite(ours, merge.data)
    if not (ours.layer or ours.role == "proposal"):
        return not contested
    # An ancestor is an inference, so whichever text gave way is archived.
    for side in (ours, theirs) if not merge.contested_body else ():
        if side.body and text_hash(side.body) != text_hash(merged.body):
            batch.keep_version(merged, side.body)
    if contested:
        _send_to_review(batch, merged, theirs, merge)
    return True


def _send_to_review(batch: Batch, merged: Record, theirs: Record, merge: Merge) -> None:
    """Another wording is a proposal. Anything else is archived whole, and Review.md points to it."""
    is_open = not (merged.archived or merged.role or theirs.keyed or merged.key in batch.lapsed)
    wording = merge.contested_body and is_open and len(theirs.body) <= _LONGEST_PROPOSAL
    if wording and theirs.body:
        details = {"target": merged.id, "source": link_to(merged), "private": batch.is_private(merged) or None}
        if proposal := propose(batch, "reword", theirs.body, details):
            batch.log("propose", proposal, reason=_REASON)
        if not merge.contested_properties:
            return
    # A version that says nothing new of the text must not be named by its hash, which would mark the text as replaced.
    path = version_path(merged, derived_id(theirs.text)[:8])
    if batch.is_free(path):
        marks = {"id": None, "version_of": merged.id, "layer": merged.layer or merged.role}
        batch.create(path, edit_note(theirs.text.encode(), {**marks, "private": batch.is_private(merged) or None}))
        parts = ["the text"] * merge.contested_body + [f"`{name}`" for name in merge.contested_properties]
        if not merged.archived:
            where = f"[[{folder_of(batch.scope, VERSIONS)}/{stem(path)}|the other version]]"
            add_to_review(batch, [f"Two devices changed {' and '.join(parts)} of `{merged.id}`. See {where}."])
