"""A query that calls someone by one name also asks for the other names on their card."""

from vaultd.index.arrays import Mask
from vaultd.index.snapshot import Snapshot
from vaultd.index.terms import words
from vaultd.search.expansion import MOST_WORDS

_LONGEST_NAME = 4


def other_names(snapshot: Snapshot, text: str, visible: Mask) -> dict[str, list[str]]:
    """For each word of a name in the text, the card's other names. Only `visible` cards count."""
    cards = visible & snapshot.in_layer("entities")
    if not cards.any():
        return {}
    written = words(text)[:MOST_WORDS]
    runs = {" ".join(written[at : at + size]) for at in range(len(written)) for size in range(1, _LONGEST_NAME + 1)}
    found: dict[str, list[str]] = {}
    for key, name, other in snapshot.store.catalog.names_beside(runs):
        if key in snapshot.slots and cards[snapshot.slots[key]]:
            for word in name.split():
                found.setdefault(word, []).append(other)
    return found
