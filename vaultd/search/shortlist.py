"""Choose the passages that are worth scoring in full, so that a search of a large vault does not score them all."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from vaultd.index.arrays import Ints
from vaultd.index.snapshot import Snapshot

FEW = 1000
"""A pool of no more passages is scored whole."""
BY_WORDS = 100
BY_MEANING = 60
BY_DESCRIPTION = 10
"""How many passages, or for the last notes, each way of matching puts forward besides twice the hits asked for."""
REACH = 2
"""How many passages on either side count towards a passage's score, and can gain from it."""


def highest(values: NDArray[Any], lots: NDArray[np.uint16], count: int) -> Ints:
    """Where the highest values stand. Among equals, the lots decide."""
    if len(values) <= count:
        return np.arange(len(values))
    found = np.flatnonzero(values >= np.partition(values, -count)[-count])
    return found[np.lexsort((lots[found], values[found]))[-count:]] if len(found) > count else found


def with_neighbours(snapshot: Snapshot, rows: Ints) -> Ints:
    """The rows and those around them in their notes, in order and once each."""
    slots = snapshot.note_of[rows, None]
    around = rows[:, None] + np.arange(-REACH, REACH + 1)
    chosen = np.zeros(len(snapshot.note_of), bool)
    chosen[around.clip(snapshot.first[slots], snapshot.first[slots + 1] - 1)] = True
    return np.flatnonzero(chosen)
