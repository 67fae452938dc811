"""A memory on its way in from another tool, and the reading of that tool's loosely typed values."""

import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any, TypeAlias

from vaultd.notes.edits import Changes
from vaultd.notes.encoding import with_lf

Row: TypeAlias = dict[str, Any]

_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_LEAST_OVERLAP, _MOST_OVERLAP = 20, 400


@dataclass(frozen=True)
class Arrival:
    layer: str
    rows: Sequence[str]
    """The table of each row that went into it."""
    identity: Sequence[str]
    """What makes it the same memory in another import. Its id is derived from this and its scope."""
    text: str
    scope: str = ""
    """As the source names it. Empty for the scope that the import runs in."""
    title: str = ""
    """Of a document or a goal; the name of an entity or a section."""
    created: datetime | None = None
    properties: Changes = field(default_factory=dict)
    about: Sequence[str] = ()
    triple: tuple[str, str] | None = None
    """The predicate and the object of a fact."""
    key: str = ""
    retired: bool = False
    handle: str = ""
    links: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For a property, the handles of earlier arrivals."""
    original: Path | None = None
    """The file that a document was made from, or its picture."""


def text_in(value: object) -> str:
    """SQLite lets any column hold anything. White space is kept, for texts that were cut in the middle."""
    if isinstance(value, bytes):
        value = value.decode("utf-8", "replace")
    elif isinstance(value, dict | list):
        value = json.dumps(value, ensure_ascii=False) if value else ""
    return "" if value is None else _NOT_TEXT.sub("\ufffd", str(value)).replace("\ufeff", "")


def line_in(value: object) -> str:
    return " ".join(text_in(value).split())


def list_in(value: object) -> list[str]:
    return [line for item in (value if isinstance(value, list) else [value]) if (line := line_in(item))]


def number_in(value: object) -> float | None:
    with suppress(ValueError):
        if abs(number := float(text_in(value))) < 1e18:
            return number
    return None


def object_in(value: object) -> Row:
    """A JSON object. Anything else, malformed or missing, reads as an empty one."""
    with suppress(ValueError, RecursionError):
        value = json.loads(value) if isinstance(value, str | bytes) else value
    return value if isinstance(value, dict) else {}


def time_in(value: object) -> datetime | None:
    """With no offset, SQLite's form (a space) is UTC and Python's (a `T`) is local."""
    written = line_in(value)
    with suppress(ValueError, OverflowError, OSError):
        moment = datetime.fromisoformat(written)
        return (moment.replace(tzinfo=UTC) if " " in written and not moment.tzinfo else moment).astimezone()
    return None


def stamp_in(value: object) -> str:
    """A time as part of an identity: the same in either UTC form, and whatever this machine's time zone is."""
    written, moment = line_in(value), time_in(value)
    absolute = moment and (" " in written or datetime.fromisoformat(written).tzinfo)
    return str(int(moment.timestamp())) if moment and absolute else written


def day_in(value: object) -> date | str | None:
    """The day that a date or a time begins with. What is vaguer, such as a year, stays as it was written."""
    with suppress(ValueError):
        return date.fromisoformat(line_in(value)[:10])
    return line_in(value) or None


def name_in(path: object) -> str:
    """The file's name in a path from any system."""
    return re.split(r"[\\/]", text_in(path))[-1]


def title_of(path: str) -> str:
    name = name_in(path)
    return name.rpartition(".")[0] or name


def in_order(rows: Sequence[Row], column: str) -> list[Row]:
    return sorted(rows, key=lambda row: number_in(row.get(column)) or 0)


def without_overlaps(pieces: Sequence[str], usual: int = _MOST_OVERLAP) -> str:
    """Join pieces that each may begin with the end of the one before. Every piece is in the result, whole."""
    sizes = [*range(usual, _LEAST_OVERLAP - 1, -1), *range(usual + 1, _MOST_OVERLAP + 1)]
    joined, before = [], ""
    for piece in map(with_lf, pieces):
        shared = next((size for size in sizes if size <= len(piece) and before.endswith(piece[:size])), 0)
        joined.append(piece[shared:] if shared or not before else f"\n\n{piece}")
        before = piece
    return "".join(joined)
