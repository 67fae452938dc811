"""Find the indexed terms that are a word in another form: longer, differently ended, or mistyped."""

import re
from collections.abc import Iterator
from string import ascii_lowercase
from typing import NamedTuple

from vaultd.index.postings import PostingLists
from vaultd.index.terms import term

LONGER_WEIGHT = 0.4
LIKENESS_FLOOR = 0.45
SURE_LIKENESS = 0.6
SLIP_WEIGHT = 0.9

_LONGEST_SLIP = 24


class Alike(NamedTuple):
    """Another term that counts for a word, at a weight below 1."""

    term: str
    weight: float
    stands_in: bool
    """Whether it is close enough to make a hit."""
    by_meaning: bool = False
    """If so, it must occur in a passage. Every dated note would otherwise match one weekday for having another."""


def longer(own: str, postings: PostingLists) -> Iterator[Alike]:
    """Compounds, and endings that the English stemmer leaves on."""
    if len(own) >= 5 and own.isalpha():
        yield from (Alike(other, LONGER_WEIGHT, True) for other in postings.starting_with(own))


def resembling(own: str, postings: PostingLists, *, foreign: bool) -> Iterator[Alike]:
    """Only a word known to be `foreign` may begin differently and make a hit: "stable" is no kind of "table"."""
    for other, likeness in postings.resembling(own, LIKENESS_FLOOR) if len(own) >= 4 else ():
        if own.isalpha():
            close = likeness >= SURE_LIKENESS or (len(own) >= 5 and own in other)
            yield Alike(other, likeness, close and (foreign or own[0] == other[0]))
        # A number with one digit more, or one changed, is another number.
        elif len(own) >= 6 and re.search(rf"(?<!\d){re.escape(own)}(?!\d)", other):
            yield Alike(other, likeness, True)


def mistyped(word: str, postings: PostingLists) -> Iterator[Alike]:
    """One letter after the first is missing, spare, wrong, or swapped with the next."""
    if not (5 <= len(word) <= _LONGEST_SLIP and word.isalpha()):
        return
    letters, meant = {*ascii_lowercase, *word}, set[str]()
    for head, tail in ((word[:at], word[at:]) for at in range(1, len(word) + 1)):
        meant |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        meant.update(head + letter + rest for letter in letters for rest in (tail, tail[1:]))
    known = set(map(term, meant)).intersection(postings.starting_with(word[0]))
    yield from (Alike(other, SLIP_WEIGHT, True) for other in sorted(known) if len(other) >= 4)


def with_umlauts(word: str) -> Iterator[Alike]:
    """Mueller is Müller, which the index holds as muller."""
    if len(word) >= 6 and (plain := re.sub("(?<=[aou])e(?=..)", "", word)) != word:
        yield Alike(term(plain), SLIP_WEIGHT, True)
