"""One round of the daemon's work: update the index and, on the tender, take in edits and write the pages."""

import json
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from vaultd.errors import BadSettings, Busy, EditedMeanwhile, NoVault, ReadOnly, VaultError, WriteFailed
from vaultd.index.ancestors import drop_orphans
from vaultd.index.database import AMONG
from vaultd.index.plan import Plan, listed_strays
from vaultd.index.progress import notice
from vaultd.index.record import Record
from vaultd.layout.machine import device_name
from vaultd.layout.places import DEFAULT_SCOPE, MEMORY, scope_folder
from vaultd.layout.view import list_scopes
from vaultd.memory.batch import OWNER, Batch
from vaultd.memory.mind import Mind
from vaultd.memory.sheet_watch import Seen, archive_replaced_sections, remember_sections
from vaultd.memory.shelf import Shelf
from vaultd.sync.about_notes import refresh_about_notes, tend_about_notes
from vaultd.sync.conflicts import copies_in, remove_copy, resolve_copy
from vaultd.sync.git_markers import marked_files, take_apart
from vaultd.sync.leftovers import sweep_leftovers
from vaultd.sync.quiet import Quiet, note_own_writes
from vaultd.sync.review_note import tend_review_note
from vaultd.sync.setbacks import keep_setbacks, read_setbacks
from vaultd.sync.settled import Settled
from vaultd.sync.stamping import stamp_new_files
from vaultd.sync.tender import answer_other_devices
from vaultd.sync.twin_cards import fold_twin_cards, remove_twin

TENDER = "tender"
"""The actor in the ledger for what is done automatically."""

T = TypeVar("T")

_RETRY = 2.0
_ORPHANS_EVERY = 60.0
"""Seconds. Looking for them lists the ancestors of every memory that was ever edited."""
_TARGETS = f"SELECT 1 FROM labels WHERE kind = '.target' AND value {AMONG} LIMIT 1"


@dataclass(frozen=True)
class Synced:
    indexed: int
    """Files that were new or changed."""
    removed: int


def run_round(mind: Mind) -> Synced:
    plan = mind.index.update()
    tend(mind, Settled(), wait=False)
    return _finish(mind, plan)


def repair(mind: Mind) -> Synced:
    return _finish(mind, mind.index.rebuild())


def _finish(mind: Mind, plan: Plan) -> Synced:
    mind.index.tidy()
    return Synced(len(plan.changed), len(plan.removed))


def tend(mind: Mind, settled: Settled, *, wait: bool) -> float | None:
    """Tend every scope, if this device is the tender. Returns in how many seconds something passed over is due.

    Without `wait` somebody has asked for this round: no file need be quiet, and they are told what went wrong.
    """
    settings, state = mind.index.rules().settings, mind.index.state.folder
    if not settings.adopted or settings.tender != device_name():
        return None
    work = _Round(mind, Quiet(wait=wait), settled)
    try:
        with mind.changing(fresh=True) as batch:
            work.drop_orphans(batch)
    except (ReadOnly, BadSettings, WriteFailed) as error:
        work.note(MEMORY, error)
    else:
        for scope in list_scopes(mind.index.root, settings):
            work.tend_scope(scope)
        work.attempt(DEFAULT_SCOPE, answer_other_devices)
    # What is wrong with the settings, `status` says anyway.
    setbacks = [] if settings.problem else sorted({(path, _told(failure)) for path, failure in work.failures})
    if wait and setbacks and setbacks != read_setbacks(state):
        notice("Part of the tending could not be done. `vaultd status` says why.")  # a path may hold a memory's words
    keep_setbacks(state, setbacks)
    for failure in {str(failure): failure for _, failure in work.failures}.values():
        if not isinstance(failure, VaultError) or (isinstance(failure, WriteFailed) and not wait):
            raise failure
        if not wait:
            notice("%s", failure)
    return work.quiet.look_again


def _told(error: Exception) -> str:
    cause = str(error) if isinstance(error, VaultError) else f"{type(error).__name__}. Please report it as a bug."
    return f"The tender's last round failed here: {cause}"


class _Round:
    """Each piece of work is a batch of its own, so that one which fails holds up no other."""

    def __init__(self, mind: Mind, quiet: Quiet, settled: Settled) -> None:
        self._mind = mind
        self._settled = settled
        self.quiet = quiet
        self.failures: list[tuple[str, Exception]] = []

    def drop_orphans(self, batch: Batch) -> None:
        """Not while there is a conflict copy, which may be of a file that is gone for the moment."""
        if (left := self._settled.orphans_dropped + _ORPHANS_EVERY - time.monotonic()) > 0:
            self.quiet.look_again_within(left)
        elif not batch.ask(listed_strays):
            batch.ask(partial(drop_orphans, batch.index.state.folder))
            self._settled.orphans_dropped = time.monotonic()

    def tend_scope(self, scope: str) -> None:
        quiet = self.quiet
        self.attempt(scope, sweep_leftovers)
        for record in self.attempt(scope, marked_files) or ():
            self.attempt(scope, partial(take_apart, quiet=quiet, record=record), record.path)
        # A file goes only once its merge is written, so whatever happens after a kill, one of the two has its words.
        for path in self.attempt(scope, copies_in) or ():
            if (data := self.attempt(scope, partial(resolve_copy, quiet=quiet, path=path), path)) is not None:
                self.attempt(scope, partial(remove_copy, path=path, data=data), path)
        for card in self.attempt(scope, partial(fold_twin_cards, quiet=quiet)) or ():
            self.attempt(scope, partial(remove_twin, card=card))
        if stamped := self.attempt(scope, self._stamp):
            with suppress(WriteFailed):
                remember_sections(*stamped)
        # A tick makes a fact, and a contested line a proposal, so each page can give the other work.
        review = partial(tend_review_note, quiet=quiet)
        self.attempt(scope, review, actor=OWNER)
        if self.attempt(scope, self._about_notes, actor=OWNER):
            self.attempt(scope, review, actor=OWNER)

    def attempt(self, scope: str, work: Callable[[Batch], T], path: str = "", actor: str = TENDER) -> T | None:
        try:
            with self._mind.as_owner(scope).changing(fresh=True) as batch:
                batch.actor = actor
                result = work(batch)
            note_own_writes(batch)
        except (Busy, NoVault):
            raise
        except EditedMeanwhile:
            self.quiet.look_again_within(_RETRY)
        except Exception as error:  # noqa: BLE001 - the rest of the round goes on, and then this is reported or raised
            self.note(path or scope_folder(scope), error)
        else:
            return result
        return None

    def note(self, path: str, error: Exception) -> None:
        self.failures.append((path, error))
        self.quiet.look_again_within(5 * _RETRY)

    def _about_notes(self, batch: Batch) -> bool:
        """Whether that changed what Review.md shows."""
        tend_about_notes(batch, self.quiet, self._settled.about_notes[batch.scope])
        return _bear_on_review(batch, batch.touched)

    def _stamp(self, batch: Batch) -> tuple[Batch, dict[str, Seen]]:
        stamp_new_files(batch, self.quiet)
        sections = archive_replaced_sections(batch)
        batch.fold("stamp", more_than=3)
        return batch, sections


def refresh_pages(mind: Mind, change: Batch) -> None:
    """Show a command's change on the pages at once, unless somebody may be typing there."""
    if not change.is_tender:
        return
    with suppress(WriteFailed):
        note_own_writes(change)
    destroyed = [change.rules.place(step.path) for step in change.steps() if step.action == "destroy"]
    touched = list(change.touched)
    places = {each.role or each.layer for each in touched} | {each.role or each.layer for each in destroyed}
    # The change itself is made, so what fails here is left for the next round to report.
    work = _Round(mind, Quiet(wait=True), Settled())

    def about_notes(batch: Batch) -> list[Record]:
        if destroyed or "entities" in places:
            tend_about_notes(batch, work.quiet, {})
        else:
            refresh_about_notes(batch, work.quiet, [record for record in touched if record.layer == "facts"])
        return batch.touched

    if places & {"facts", "entities"}:
        touched += work.attempt(change.scope, about_notes, actor=OWNER) or ()
    if destroyed or _bear_on_review(change, touched):
        work.attempt(change.scope, partial(tend_review_note, quiet=work.quiet), actor=OWNER)


def _bear_on_review(shelf: Shelf, records: Sequence[Record]) -> bool:
    """Review.md lists the proposals, and quotes the memories that they would change, of whatever layer."""
    ids = json.dumps(sorted({record.id.lower() for record in records}))
    return any(each.role == "proposal" for each in records) or bool(shelf.ask(lambda c: c.rows(_TARGETS, ids)))
