"""Among very many texts, the few that are worth comparing with one: its copies, and those with its rarest words."""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable

from vaultd.index.terms import term, words
from vaultd.librarian.wording import plain_terms

LONGEST = 2000


class Shortlists:
    """Texts are known by their rows, which are added in rising order."""

    def __init__(self) -> None:
        self._rows: defaultdict[str, array[int]] = defaultdict(lambda: array("i"))

    def add(self, texts: Iterable[str], first_row: int) -> None:
        for row, text in enumerate(texts, first_row):
            for key in _keys(text):
                self._rows[key].append(row)

    def rows_for(self, text: str, own_row: int) -> "array[int]":
        """A row may come more than once. Of a word that too many share, the rows around the text's own are taken."""
        found = array("i")
        for rows in sorted((self._rows[key] for key in _keys(text) if key in self._rows), key=len):
            room = LONGEST - len(found)
            start = max(0, min(bisect_left(rows, own_row) - room // 2, len(rows) - room))
            found += rows[start : start + room]
        return found


def _keys(text: str) -> list[str]:
    """Texts that the rules would merge share the first key, however common each of their words is."""
    return ["=" + " ".join(sorted(plain_terms(text))), *dict.fromkeys(map(term, words(text)))]
