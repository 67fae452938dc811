"""Read a date from a daily note's name."""

import re
from contextlib import suppress
from datetime import date
from functools import cache

from vaultd.notes.dates import month_number, without_accents
from vaultd.notes.names import path_key, stem

_TOKENS = {
    "YYYY": r"(?P<year>\d{4})",
    "YY": r"(?P<year>\d\d)",
    "MMMM": r"(?P<month>[^\W\d]+)",
    "MMM": r"(?P<month>[^\W\d]+)\.?",
    "MM": r"(?P<month>\d\d)",
    "M": r"(?P<month>\d\d?)",
    "DD": r"(?P<day>\d\d)",
    "Do": r"(?P<day>\d\d?)(?:[a-zº]{1,3}|\.)?",
    "D": r"(?P<day>\d\d?)",
}
_FORMAT_PART = re.compile(r"\[[^\]]*\]|Do|([A-Za-z])\1*|.")
_ISO_IN_NAME = re.compile(
    r"(?<!\d)(\d{4})([-_.])(\d\d)\2(\d\d)(?!\d)|^((?:19|20)\d\d)(\d\d)(\d\d)(?:\d{4}|\d{6})?(?!\d)"
)


def date_in_name(path: str, daily_format: str | None = None) -> date | None:
    """Try the vault's daily-note format (Moment.js tokens), then a year-first date in the file name."""
    with suppress(ValueError):
        if daily_format and (found := _pattern(daily_format).search(path_key(path).removesuffix(".md"))):
            parts = {name.rstrip("0123456789"): value for name, value in found.groupdict().items()}
            if len(parts) == 3:
                written = without_accents(parts["month"])
                month = int(written) if written.isdigit() else month_number(written) or 0
                return date(int(parts["year"]) + (2000 if len(parts["year"]) == 2 else 0), month, int(parts["day"]))
    with suppress(ValueError):
        if found := _ISO_IN_NAME.search(stem(path)):
            return date(*(int(part) for part in found.groups() if part and part.isdigit()))
    return None


@cache
def _pattern(daily_format: str) -> re.Pattern[str]:
    pieces = []
    for at, found in enumerate(_FORMAT_PART.finditer(daily_format[:100])):
        part = found[0]
        if part in _TOKENS:
            pieces.append(_TOKENS[part].replace(">", f"{at}>"))  # a format may name the year twice
        elif part[0] in "dEeQWwGgHhms":
            pieces.append(r"[^\W\d]++\.?" if part.startswith("dd") else r"\d{1,4}")
        else:
            pieces.append(re.escape(path_key(part.strip("[]"))))
    return re.compile(f"(?:^|/){''.join(pieces)}$")
