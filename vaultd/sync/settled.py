"""Tell cheaply whether files have changed since a round found them in order, so that the daemon can pass them over."""

import math
from collections import defaultdict
from dataclasses import dataclass, field

from vaultd.index.catalog import Catalog
from vaultd.index.plan import listed_strays
from vaultd.layout.places import MEMORY

IN_MEMORY = f"path > '{MEMORY}/' AND path < '{MEMORY}0'"
"""SQL for the memory's files that passes over the owner's notes by an index: `0` is the character after `/`."""
_OF_ENTITIES = "layer IN ('facts', 'entities') OR role = 'about'"
# The only notes of the owner's that bear on the memory: a card takes nicknames from the one that it links or is named.
_BEHIND_CARDS = """+layer = 'notes' AND name IN (SELECT value FROM labels
    WHERE key IN (SELECT key FROM files WHERE layer = 'entities') AND +kind IN ('name0', '.note'))"""


@dataclass
class Settled:
    """What one daemon has found in order. Forgetting it costs only time."""

    about_notes: defaultdict[str, dict[str, int]] = field(default_factory=lambda: defaultdict(dict))
    """For each scope and entity, the mark of what its note was last checked against."""
    orphans_dropped: float = -math.inf
    """When, by the monotonic clock."""


def mark_of_memory(catalog: Catalog) -> int:
    """Changes with any file that the tender reads."""
    return hash((_mark(catalog, IN_MEMORY), _mark(catalog, _BEHIND_CARDS), *listed_strays(catalog)))


def mark_of_entities(catalog: Catalog) -> int:
    """Changes with any file that an about-note is written from."""
    return hash((_mark(catalog, _OF_ENTITIES), _mark(catalog, _BEHIND_CARDS)))


def _mark(catalog: Catalog, where: str) -> tuple[int, int | None]:
    """A key is a hash of a file's path and bytes. The shift keeps their sum within 64 bits."""
    return tuple(catalog.rows(f"SELECT count(*), sum(key >> 24) FROM files WHERE {where}")[0])
