"""Read one written date, in the spellings that people and their tools use."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime

from vaultd.errors import BadInput

MONTH_NAMES = (
    "january february march april may june july august september october november december".split()  # noqa: SIM905
)
WEEKDAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

# English, German, French, Spanish, Italian, Portuguese and Dutch, without accents.
_MONTHS = (
    "january januar janner janvier enero gennaio janeiro januari",
    "february februar fevrier febrero febbraio fevereiro februari",
    "march marz mars marzo marco maart mrz",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
_TIME = re.compile(r"(?:t|,?\s+(?:at\s+)?)\d{1,2}:\d\d.*$")
_YEAR_FIRST = re.compile(r"(\d{4})\s?[-/._年년 ]\s?(\d{1,2})\s?[-/._月월 ]\s?(\d{1,2})(?!\d)")
_COMPACT = re.compile(r"(\d{4})(\d\d)(\d\d)(?:t?\d{4}(?:\d\d)?z?)?")
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d\d)")
_FARTHEST = 3e10
"""Seconds either side of 1970 that every system can turn back into a date."""
_FORMAT_REMEDY = "Write it as YYYY-MM-DD."


def without_accents(text: str) -> str:
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)))


def month_number(word: str) -> int | None:
    """The month that a name, or three or more of its first letters, stands for."""
    found = [n for n, names in enumerate(_MONTHS, 1) if any(name.startswith(word) for name in names.split())]
    return found[0] if len(found) == 1 and len(word) >= 3 else None


def read_date(written: str) -> date:
    """The day as written, whatever time or zone follows it. A spelling with two readings is refused."""
    text = without_accents(written[:200].casefold())
    text = _TIME.sub("", re.sub("[\u2010-\u2015]", "-", text).strip("[] \t'\"")).strip()
    try:
        if found := _YEAR_FIRST.match(text) or _COMPACT.fullmatch(text):
            return date(int(found[1]), int(found[2]), int(found[3]))
        if found := _YEAR_LAST.fullmatch(text):
            return _day_and_month(written, int(found[1]), found[2], int(found[3]), _year(found[4]))
        if day := _with_month_name(text):
            return day
    except ValueError:
        raise BadInput(f"`{written[:60]}` is not a day of the calendar", _FORMAT_REMEDY) from None
    raise BadInput(f"`{written[:60]}` is not a date", _FORMAT_REMEDY)


def read_moment(written: str | None) -> float:
    """Seconds since 1970, or 0 if it is no date. A time with no offset is local, and a bare day starts at midnight."""
    if written:
        with suppress(ValueError, OverflowError, OSError):
            return min(max(datetime.fromisoformat(written).timestamp(), -_FARTHEST), _FARTHEST)
        with suppress(BadInput, ValueError, OverflowError, OSError):
            return datetime.fromisoformat(read_date(written).isoformat()).timestamp()
    return 0


def _year(digits: str) -> int:
    return int(digits) if len(digits) == 4 else int(digits) + (2000 if int(digits) < 69 else 1900)


def _day_and_month(written: str, first: int, separator: str, second: int, year: int) -> date:
    if second > 12:
        return date(year, first, second)
    if separator == "." or first > 12 or first == second:
        return date(year, second, first)
    raise BadInput(f"`{written[:60]}` is ambiguous: the day or the month may come first", _FORMAT_REMEDY)


def _with_month_name(text: str) -> date | None:
    months = [month for word in re.findall(r"[a-z]+", text) if (month := month_number(word))]
    numbers = re.findall(r"\d+", text)
    if not months or len(numbers) != 2:
        return None
    day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
    # The last name is the month: a weekday such as `mar.` comes before it.
    return date(_year(year), months[-1], int(day)) if len(year) in (2, 4) and len(day) <= 2 else None


def date_words(day: date) -> str:
    """The words by which someone would ask for that day."""
    return f"{WEEKDAY_NAMES[day.weekday()]} {day.day} {MONTH_NAMES[day.month - 1]} {day.year}"
