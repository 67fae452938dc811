"""Where each term occurs, read from Whoosh's segments once and kept as arrays."""

from collections.abc import Mapping
from functools import partial, reduce
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from vaultd.index.arrays import NO_ROWS, ArrayCache, Floats, Ints
from vaultd.index.entry import CONTEXT, ELSEWHERE, POSITION_BITS
from vaultd.index.vocabulary import Vocabulary


class Terms(Protocol):
    """The postings of some notes, as a Whoosh segment holds them."""

    keys: list[int]

    def postings(self, term: str) -> tuple[list[int], list[bytes]]: ...

    @property
    def vocabulary(self) -> Vocabulary: ...


class Postings(NamedTuple):
    """Where one term occurs in the living notes."""

    rows: Ints
    counts: Floats
    places: Ints
    """Each occurrence in a passage's own text, as its row shifted left by POSITION_BITS plus its position."""
    context: Ints
    """A note's slot, once for each time the term describes it."""


_NOWHERE = Postings(NO_ROWS, np.zeros(0, np.float32), NO_ROWS, NO_ROWS)


def cache_room(rows: int) -> int:
    """The bytes for each cache of postings: enough for a few hundred words of a vault with that many passages."""
    return 4_000_000 + 200 * rows


class PostingLists:
    def __init__(self) -> None:
        self.segments: Mapping[str, Terms] = {}
        self._slots: dict[str, Ints] = {}
        self._first = NO_ROWS
        self._read = self._placed = ArrayCache(0)

    def follow(self, segments: Mapping[str, Terms], slots: Mapping[int, int], first: Ints) -> None:
        """What was read from a segment stays good. Only the rows that it stands for have changed."""
        self.segments, self._first = dict(segments), first
        self._slots = {
            name: np.array([slots.get(key, -1) for key in segment.keys], np.int64) for name, segment in segments.items()
        }
        room = cache_room(int(first[-1]))
        self._placed = ArrayCache(room)
        if room > 1.5 * self._read.room:
            self._read = ArrayCache(room)

    def of(self, term: str) -> Postings:
        """Several terms with spaces between them are a name, which occurs where they stand in that order."""
        return self._placed.get(term, lambda: self._place_name(term.split()) if " " in term else self._place(term))

    def starting_with(self, prefix: str) -> list[str]:
        """The indexed terms that continue a prefix, the shortest first. Some may occur in dead notes only."""
        found = {term for segment in self.segments.values() for term in segment.vocabulary.starting_with(prefix)}
        return sorted(found - {prefix}, key=lambda term: (len(term), term))

    def resembling(self, term: str, least: float) -> list[tuple[str, float]]:
        """The indexed terms that are spelled much like one, each with its likeness, the most alike first."""
        found = {pair for each in self.segments.values() for pair in each.vocabulary.resembling(term, least).items()}
        return sorted(found - {(term, 1)}, key=lambda pair: (-pair[1], pair[0]))

    def rows_with_sequence(self, placed: list[tuple[str, int]]) -> Ints:
        """The passages that hold the terms in that order, with nothing between."""
        sequence = sorted(((self.of(term).places, at) for term, at in placed), key=lambda pair: len(pair[0]))
        starts = sequence[0][0] - sequence[0][1]
        for places, at in sequence[1:]:
            starts = starts[places.take(places.searchsorted(starts + at), mode="clip") == starts + at]
        return _runs(starts >> POSITION_BITS)[0]

    def _place_name(self, terms: list[str]) -> Postings:
        rows = self.rows_with_sequence([(term, at) for at, term in enumerate(terms)])
        context = reduce(np.intersect1d, (self.of(term).context for term in terms))
        return Postings(rows, np.ones(len(rows), np.float32), NO_ROWS, context)

    def _place(self, term: str) -> Postings:
        found = [
            (self._slots[name][read[0]], read[1])
            for name, segment in self.segments.items()
            if (read := self._read.get((name, term), partial(_read, segment, term)))
        ]
        if not found:
            return _NOWHERE
        slots, places = map(np.concatenate, zip(*found, strict=True))
        living = slots >= 0
        own = living & (places != CONTEXT)
        placed = np.sort(places[own] + (self._first[slots[own]] << POSITION_BITS))
        rows, counts = _runs(placed >> POSITION_BITS)
        return Postings(rows, counts.astype(np.float32), placed[placed & ELSEWHERE != ELSEWHERE], slots[living & ~own])


def _read(segment: Terms, term: str) -> tuple[NDArray[np.uint32], ...]:
    """The document and the place of each occurrence, or nothing if there is none."""
    documents, packed = segment.postings(term)
    if not documents:
        return ()
    repeated = np.array(documents, np.uint32).repeat([len(each) // 4 for each in packed])
    return repeated, np.frombuffer(b"".join(packed), np.uint32)


def _runs(ordered: Ints) -> tuple[Ints, Ints]:
    """The different numbers, and how often each occurs."""
    changes = np.ones(len(ordered) + 1, bool)
    changes[1:-1] = ordered[1:] != ordered[:-1]
    edges = changes.nonzero()[0]
    return ordered[edges[:-1]], edges[1:] - edges[:-1]
