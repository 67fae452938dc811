"""Take a plain search to the daemon before click is loaded, which would double the time that it takes."""

from collections.abc import Sequence
from typing import NamedTuple

from vaultd.cli.hit_list import report_hits
from vaultd.cli.terminal import tell
from vaultd.daemon.client import ask
from vaultd.layout.locate import find_vault


class PlainSearch(NamedTuple):
    query: str
    options: dict[str, str]

    def through_daemon(self) -> int | None:
        """The exit status, or None if no daemon answers."""
        root = find_vault(self.options.get("--vault"))
        arguments = {"query": self.query} | ({"limit": int(limit)} if (limit := self.options.get("--limit")) else {})
        hits = ask(root, self.options.get("--scope"), "search", arguments, tell)
        return None if hits is None else report_hits(hits, root, arguments, as_json="--json" in self.options)


def read_plain_search(arguments: Sequence[str]) -> PlainSearch | None:
    """Words, and at most --json, --vault, --scope and --limit. Whatever else there is, right or wrong, is for click."""
    words: list[str] = []
    options: dict[str, str] = {}
    rest = iter(arguments)
    for word in rest:
        if not word.startswith("-"):
            words.append(word)
        elif word == "--json":
            options[word] = ""
        elif word in ("--vault", "--scope") or (word == "--limit" and words):
            options[word] = value = next(rest, "-")
            if value[:1] in ("", "-") or (word == "--limit" and not _is_count(value)):
                return None
        else:
            return None
    return PlainSearch(" ".join(words[1:]), options) if words[:1] == ["search"] else None


def _is_count(text: str) -> bool:
    return text.isdecimal() and len(text) < 10 and int(text) > 0
