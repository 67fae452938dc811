"""A time that a query names ("last March", "on 8 May 2023") is a soft filter: notes from around then rise."""

import re
from contextlib import suppress
from datetime import date

import numpy as np

from vaultd.errors import BadInput
from vaultd.index.arrays import Floats, Ints
from vaultd.notes.dates import MONTH_NAMES, WEEKDAY_NAMES
from vaultd.notes.periods import Period, read_period
from vaultd.search.foreign_dates import with_iso_dates

_MONTH = rf"(?:{'|'.join(MONTH_NAMES)}|(?:jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\.?)"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_TIMES = [
    re.compile(rf"(?<![\w-])(?:{pattern})(?![\w-])")
    for pattern in (
        rf"\d{{4}}-\d\d(?:-\d\d)?|(?:{_DAY} (?:of )?{_MONTH}|{_MONTH} {_DAY}),? ?\d{{4}}",
        rf"{_MONTH},? \d{{4}}",
        rf"(?:last|this) (?:week|month|year|{'|'.join((*MONTH_NAMES, *WEEKDAY_NAMES))})|yesterday|today"
        r"|\w+ (?:day|week|month|year)s? ago",
        r"(?<=in )[12]\d{3}",
    )
]
_DAYS_AFTER, _DAYS_BEFORE = 7, 2
"""Over how many days the lift fades. People write of a day after it more often than before."""


def period_named(query: str, today: date) -> tuple[Period | None, str]:
    """The period, and the rest of the query."""
    query = with_iso_dates(query[:500]) + query[500:]
    for pattern in _TIMES:
        if found := pattern.search(query, 0, 500):
            with suppress(BadInput):
                return read_period(found[0], today), query[: found.start()] + query[found.end() :]
    return None, query


def asks_when(query: str) -> bool:
    return bool(
        re.match(
            r"\W*(?:when|since when|how long|(?:in )?(?:what|which) (?:year|month|week|day|date))\b",
            query,
            re.IGNORECASE,
        )
    )


def closeness(days: Ints, period: Period) -> Floats:
    """For each note's first and last day: 1 within the period, fading to 0 outside it, and 0 with no date."""
    first, last = days.T
    late, early = np.maximum(first - period.last.toordinal(), 0), np.maximum(period.first.toordinal() - last, 0)
    fading: Floats = (np.exp(-late / _DAYS_AFTER - early / _DAYS_BEFORE) * (first > 0)).astype(np.float32)
    return fading
