"""An index that lives in memory for one search, for decrypted texts that must never reach the disk."""

from array import array
from collections.abc import Mapping, Sequence

from vaultd.index.catalog import Catalog
from vaultd.index.entry import Entry
from vaultd.index.model import Model
from vaultd.index.postings import Terms
from vaultd.index.progress import no_progress
from vaultd.index.snapshot import Snapshot
from vaultd.index.vectors import VectorCache
from vaultd.index.vocabulary import Vocabulary


class _Transient:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self._entries = entries
        self.keys = [entry.record.key for entry in entries]
        terms = sorted({term for entry in entries for term in entry.occurrences})
        self.vocabulary = Vocabulary("".join(f"\n{term}" for term in terms))
        self.catalog = Catalog(None)
        with self.catalog.writing():
            self.catalog.apply(entries, {}, [])

    def refresh_keywords(self) -> set[int]:
        return set(self.keys)

    def segments(self) -> Mapping[str, Terms]:
        return {"all": self}

    def postings(self, term: str) -> tuple[list[int], list[bytes]]:
        holding = [number for number, entry in enumerate(self._entries) if term in entry.occurrences]
        return holding, [array("I", self._entries[number].occurrences[term]).tobytes() for number in holding]


def transient_snapshot(entries: Sequence[Entry], model: Model | None) -> Snapshot:
    snapshot = Snapshot(_Transient(entries), VectorCache(None, model) if model else None)
    snapshot.refresh(no_progress)
    return snapshot
