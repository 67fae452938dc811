"""Read the ledger across devices, putting words to its ids as far as the reader may see them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import groupby, islice

from vaultd.errors import UnreadableNote
from vaultd.index.scanner import read_file
from vaultd.layout.layer_pages import ACTOR
from vaultd.layout.places import folder_of, original_of
from vaultd.memory.ledger_format import KEYED, RUN, WIPE, Deed, Line, read_lines
from vaultd.memory.shelf import Shelf
from vaultd.memory.text import check_count
from vaultd.notes.daily import date_in_name
from vaultd.notes.encoding import decode


@dataclass(frozen=True)
class Change:
    verb: str
    ids: tuple[str, ...]
    reason: str
    titles: tuple[str, ...]
    """For each id, the memory's title or first words, or why they are not shown."""


@dataclass(frozen=True)
class LedgerEntry(Change):
    time: str
    device: str
    actor: str
    details: tuple[Change, ...]


def lines_of(shelf: Shelf) -> Iterator[tuple[str, Line]]:
    """Each line with its device, the latest first. Files are read only as far back as the caller goes."""
    wiped = False
    for device, line in _all_lines(shelf):
        # A device that appends to its file before it hears of a wipe brings the whole file back.
        if not wiped or any(map(shelf.with_id, line.ids)):
            yield device, line
        wiped = wiped or line.deed.verb == WIPE


def _all_lines(shelf: Shelf) -> Iterator[tuple[str, Line]]:
    folder = folder_of(shelf.scope, "ledger")
    names = [file.name for file in (shelf.root / folder).glob("[!.]*.md")]
    waiting: list[tuple[str, Line]] = []
    seen: set[tuple[str, Line, int]] = set()
    for day, name in sorted(((date_in_name(name) or date.min, name) for name in names), reverse=True):
        # Devices in other time zones name their days differently.
        while waiting and waiting[-1][1].time.date() > day + timedelta(2):
            yield waiting.pop()
        device = (original_of(name) or name)[11:-3]
        try:
            lines = list(read_lines(decode(read_file(shelf.root, f"{folder}/{name}")).text))
        except (FileNotFoundError, UnreadableNote):
            continue
        # A conflict copy repeats its original's lines.
        waiting += [(device, line) for at, line in enumerate(lines) if (device, line, at) not in seen]
        seen.update((device, line, at) for at, line in enumerate(lines))
        waiting.sort(key=lambda pair: pair[1].time)
    yield from reversed(waiting)


def read_ledger(shelf: Shelf, count: int, memory_id: str | None = None) -> list[LedgerEntry]:
    check_count(count)
    dark = {ACTOR + key for key in shelf.view.dark}
    lines = (
        (device, line)
        for device, line in _runs_folded(lines_of(shelf))
        if line.actor not in dark and (memory_id is None or memory_id in line.ids)
    )
    return [
        LedgerEntry(
            **vars(_change(shelf, line.deed)),
            time=line.time.isoformat(timespec="seconds"),
            device=device,
            actor=line.actor,
            details=tuple(_change(shelf, detail) for detail in line.details),
        )
        for device, line in islice(lines, count)
    ]


def _runs_folded(lines: Iterator[tuple[str, Line]]) -> Iterator[tuple[str, Line]]:
    """A long run is written a batch at a time, and shown as one line."""
    for (verb, _), group in groupby(lines, lambda pair: (pair[1].deed.verb, pair[1].deed.ids)):
        if verb == RUN:
            batches = list(group)
            details = tuple(deed for _, line in reversed(batches) for deed in line.details)
            yield batches[0][0], replace(batches[0][1], details=details)
        else:
            yield from group


def _change(shelf: Shelf, deed: Deed) -> Change:
    titles = tuple(
        KEYED if KEYED in deed.reason else _title(shelf, each) for each in deed.ids if deed.verb not in (RUN, "undo")
    )
    return Change(deed.verb, deed.ids, deed.reason.partition(" ; ")[0].replace(KEYED, "").strip(), titles)


def _title(shelf: Shelf, memory_id: str) -> str:
    files = shelf.with_id(memory_id)
    record = next(filter(shelf.stands, files), None)
    if any(each.role == "proposal" for each in files):
        return "[proposal]"
    if record is None:
        return "[archived]" if files else "[gone]"
    if shelf.view.is_dark(record.path):
        return "[disabled]"
    if not shelf.sees(record) or shelf.is_private(record):
        return "[private]"
    return "[closed]" if record.key in shelf.lapsed else record.title
