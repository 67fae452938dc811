"""Read and edit JSON that holds comments or trailing commas. An edit is spliced in, so every comment stays."""

import json
import re
from dataclasses import dataclass
from typing import Any

_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\n]*|/\*[\s\S]*?\*/)")
_TRAILING_COMMA = re.compile(rf"{_STRING}|[\[{{]\s*,|(,)(?=\s*[\]}}])")
_BETWEEN = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


@dataclass(frozen=True)
class _Member:
    key: str | int
    start: int
    value: int
    end: int


def plain(text: str) -> str:
    """Plain JSON in which everything has the place that it has in the text."""
    return _blanked(_TRAILING_COMMA, _blanked(_COMMENT, text))


def is_plain(text: str) -> bool:
    """Far quicker than comparing with `plain`, for Claude Code's settings of many megabytes."""
    try:
        json.loads(text)
    except ValueError:
        return False
    return True


def has_comments(text: str) -> bool:
    return any(found[1] for found in _COMMENT.finditer(text))


def has_trailing_commas(text: str) -> bool:
    return plain(text) != _blanked(_COMMENT, text)


def indent_of(text: str) -> str:
    found = re.search(r'^[ \t]+(?=")', text, re.MULTILINE)
    return found[0] if found else "  "


def edited(text: str, values: dict[str, Any]) -> str:
    """The text of an object, changed one member at a time until it holds these values."""
    while changed := _step(text, plain(text).index("{"), values):
        text = changed
    return text


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: re.sub(".", " ", found[0]) if found[1] else found[0], text)


def _step(text: str, start: int, wanted: Any) -> str | None:
    """Remove the first member of the object or list at `start` that is wrong, or else add the first that it lacks."""
    bare = plain(text)
    held, end = _DECODER.raw_decode(bare, start)
    members = _members(bare, start, held)
    keys = list(wanted) if isinstance(wanted, dict) else range(len(wanted))
    for member in members:
        old = held[member.key]
        if member.key not in keys:
            return _without(text, member, members)
        if old is (new := wanted[member.key]) or old == new:
            continue
        # What is at one place in two lists need not be the same thing, and must not get the other's comments.
        alike = isinstance(held, dict) and isinstance(old, dict | list) and type(old) is type(new)
        return _step(text, member.value, new) if alike else _without(text, member, members)
    for key in keys:
        if key not in (member.key for member in members):
            name = f"{json.dumps(key, ensure_ascii=False)}: " if isinstance(key, str) else ""
            written = name + json.dumps(wanted[key], indent=indent_of(text), ensure_ascii=False)
            return _with(text, start, end - 1, members, written)
    return None


def _members(bare: str, start: int, held: Any) -> list[_Member]:
    members, end = [], start + 1
    for key in held if isinstance(held, dict) else range(len(held)):
        first = _next_token(bare, end)
        value = _next_token(bare, _DECODER.raw_decode(bare, first)[1]) if isinstance(key, str) else first
        end = _DECODER.raw_decode(bare, value)[1]
        members.append(_Member(key, first, value, end))
    return members


def _next_token(bare: str, at: int) -> int:
    return found.end() if (found := _BETWEEN.match(bare, at)) else at


def _comma_after(text: str, member: _Member) -> int | None:
    rest = _blanked(_COMMENT, text)[member.end :].lstrip()
    return len(text) - len(rest) if rest.startswith(",") else None


def _with(text: str, start: int, close: int, members: list[_Member], written: str) -> str:
    """Last, after any comments, on lines of its own if the closing bracket has one."""
    at = len(text[:close].rstrip())
    if "\n" in text[at:close]:
        opening = text[text.rfind("\n", 0, start) + 1 :]
        margin = opening[: len(opening) - len(opening.lstrip(" \t"))] + indent_of(text)
        written = f"\n{written}".replace("\n", f"\n{margin}")
    else:
        written = " " + re.sub(r"\n\s*", " ", written)
    if not members:
        return text[:at] + written + text[at:]
    if _comma_after(text, members[-1]):
        return f"{text[:at]}{written},{text[at:]}"
    return f"{text[: members[-1].end]},{text[members[-1].end : at]}{written}{text[at:]}"


def _without(text: str, member: _Member, members: list[_Member]) -> str:
    """The comments within it are left in its place."""
    comma = _comma_after(text, member) or (_comma_after(text, members[-2]) if len(members) > 1 else None)
    start, end = member.start, member.end
    if comma:
        text = text[:comma] + text[comma + 1 :]
        start, end = (start - 1, end - 1) if comma < start else (start, end)
    comments = "".join(f"{found[1]}\n" for found in _COMMENT.finditer(text, start, end) if found[1])
    before, after = text[:start], text[end:]
    # The line end before it may be what ends a comment, unless there is another after it.
    if not comments and (after.startswith("\n") or not before.rstrip(" \t").endswith("\n")):
        before = before.rstrip()
    return before + comments + after
