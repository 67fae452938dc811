"""Find the passages in which a quoted phrase or an exact text occurs."""

from bisect import bisect_right
from itertools import accumulate, pairwise

import numpy as np

from vaultd.index.arrays import Mask
from vaultd.index.snapshot import Snapshot
from vaultd.index.terms import fold
from vaultd.search.query import Phrase


def notes_with(snapshot: Snapshot, term: str) -> Mask:
    postings = snapshot.postings.of(term)
    found = np.zeros(len(snapshot.notes), bool)
    found[snapshot.note_of[postings.rows]] = found[postings.context] = True
    return found


def find_phrase(snapshot: Snapshot, phrase: Phrase, notes: Mask) -> dict[int, int]:
    """For each row in which a match starts, the row in which it ends. A match in a title counts for the first row."""
    for term in phrase.terms:
        notes = notes & notes_with(snapshot, term)
    found: dict[int, int] = {}
    for key, text in snapshot.store.catalog.texts(snapshot.notes[slot].key for slot in np.flatnonzero(notes)):
        slot = snapshot.slots[key]
        rows = snapshot.rows_of(slot)
        if not phrase.pattern.search(fold(text)):
            note = snapshot.notes[slot]
            if note.layer == "notes" and phrase.pattern.search(fold(note.path.rpartition("/")[2][:-3])):
                row = rows.start + int(np.argmax(snapshot.spans[rows, 2] > 0))
                found[row] = row
            continue
        starts = snapshot.spans[rows, 0].tolist()
        folded = [fold(text[start:end]) for start, end in pairwise([*starts, len(text)])]
        ends = list(accumulate(map(len, folded)))
        for match in phrase.pattern.finditer("".join(folded)):
            first, last = (rows.start + bisect_right(ends, at) for at in (match.start(), match.end() - 1))
            found[first] = max(last, found.get(first, first))
    return found
