"""The terms of one segment, to look among them by spelling."""

from bisect import bisect_left
from functools import cached_property

import numpy as np
from numpy.typing import NDArray


class Vocabulary:
    def __init__(self, lines: str) -> None:
        """`lines` are the terms in order, each after a line break. One string takes a tenth of a list's memory."""
        self._text = lines + "\n"
        self._breaks = np.flatnonzero(_code_points(self._text) == ord("\n")).astype(np.int32)

    def starting_with(self, prefix: str) -> list[str]:
        numbers = range(len(self._breaks) - 1)
        first, end = (bisect_left(numbers, bound, key=self._term) for bound in (prefix, prefix + "\U0010ffff"))
        return self._text[self._breaks[first] : self._breaks[end]].split("\n")[1:]

    def resembling(self, term: str, least: float) -> dict[str, float]:
        """The terms with at least that likeness to one."""
        hashes, owners = self._triples
        wanted = _hashed_triples(f"\n{term}\n")
        spans = zip(hashes.searchsorted(wanted).tolist(), hashes.searchsorted(wanted, "right").tolist(), strict=True)
        numbers, shared = np.unique(np.concatenate([owners[start:end] for start, end in spans]), return_counts=True)
        lengths = self._breaks[numbers + 1] - self._breaks[numbers] - 1
        # Hashes collide, so their count only says which terms are worth a look.
        likely = map(self._term, numbers[2 * shared >= least * (lengths + len(term))].tolist())
        return {other: share for other in likely if (share := likeness(term, other)) >= least}

    @cached_property
    def _triples(self) -> tuple[NDArray[np.uint16], NDArray[np.int32]]:
        """The hash of every three characters in a row, sorted, and the number of the term that they are in."""
        hashes = _hashed_triples(self._text)
        owners = np.repeat(np.arange(len(self._breaks) - 1, dtype=np.int32), np.diff(self._breaks))
        order = np.argsort(hashes, kind="stable")
        return hashes[order], owners[order]

    def _term(self, number: int) -> str:
        return self._text[self._breaks[number] + 1 : self._breaks[number + 1]]


def likeness(one: str, other: str) -> float:
    """Dice's coefficient of the runs of three characters in two terms, where each end counts as a character."""
    ours, theirs = ({f" {term} "[at : at + 3] for at in range(len(term))} for term in (one, other))
    return 2 * len(ours & theirs) / (len(one) + len(other))


def _code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def _hashed_triples(text: str) -> NDArray[np.uint16]:
    """Sixteen bits, because numpy sorts those in linear time."""
    points = _code_points(text).astype(np.uint16)
    return points[:-2] * np.uint16(1681) + points[1:-1] * np.uint16(41) + points[2:]
