"""`Vault.conversations`: import, file, read and forget conversations."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from vaultd.errors import BadInput, BrokenProperties, Busy, EditedMeanwhile, ReadOnly, UnreadableNote
from vaultd.exchange.conversations.chat import Chat, Message
from vaultd.exchange.conversations.filing import Filer, Parts
from vaultd.exchange.conversations.forks import originals_first
from vaultd.exchange.conversations.sources import Problem, Source
from vaultd.exchange.conversations.transcript import read_turns
from vaultd.index.progress import Progress, no_progress
from vaultd.memory.mind import Mind
from vaultd.memory.text import optional_line

_BATCH_CHATS, _BATCH_CHARACTERS = 200, 1_000_000
"""An import holds this much in memory, and the write lock for as long as it takes."""
_HOOK_PATIENCE = 5.0
"""In seconds. The agent stands still while its hook waits for another writer."""


@dataclass(frozen=True)
class Imported:
    new: int
    extended: int
    unchanged: int
    """Conversations with nothing to add: filed already, forgotten, or empty."""
    redacted: int
    broken: int
    """Records that could not be read."""
    problems: tuple[Problem, ...]


class Conversations:
    def __init__(self, mind: Mind) -> None:
        self._mind = mind

    def import_chats(
        self, path: str | os.PathLike[str], *, room: str | None = None, progress: Progress | None = None
    ) -> Imported:
        """File what is new in an export or a client's logs: a file, a folder or a zip."""
        source, room = Source(path, progress or no_progress), optional_line(room, "room")
        with self._mind.reading() as shelf:
            shelf.require_person("import chats")
            shelf.rules.settings.require_writable()
        new = extended = unchanged = redacted = 0
        for chats in _batches(originals_first(source)):
            with self._mind.changing(fresh=True) as batch:
                filer = Filer(batch, room)
                for chat in chats:
                    try:
                        filed = filer.catch_up(chat)
                    except (BadInput, BrokenProperties, EditedMeanwhile, ReadOnly, UnreadableNote) as error:
                        source.problems.append(Problem(str(source.path), str(error)))
                        continue
                    new += filed.new
                    extended += bool(filed.notes) and not filed.new
                    unchanged += not filed.notes
                    redacted += filed.redacted
                    if filed.notes:
                        batch.log("import" if filed.new else "extend", *filed.notes)
                batch.fold("import")
        if not source.recognised:
            why = "".join(f": {problem.message.rstrip('.')}" for problem in source.problems[:1])
            raise BadInput(
                f"No conversation could be read from {source.path}{why}",
                "Give an export of ChatGPT or Claude.ai, or the logs of Claude Code, Codex or Cursor.",
            )
        return Imported(new, extended, unchanged, redacted, source.broken, tuple(source.problems))

    def follow(self, log: str | os.PathLike[str]) -> None:
        """File what is new in the log of a running conversation, whose last line may be half written."""
        source = Source(log)
        if not source.path.is_file():
            raise BadInput(f"{source.path} is a folder, not a transcript", "Upgrade vaultd or the client.")
        with self._mind.index.state.attempt("write", _HOOK_PATIENCE) as free:
            if not free:
                raise Busy(
                    "Another vaultd process is writing to the vault", "The next hook files what this one missed."
                )
        for chat in source:
            with self._mind.changing() as batch:
                filed = Filer(batch, None).catch_up(chat)
                if filed.new:  # a ledger line for every turn would crowd all else out of the wake-up
                    batch.log("file", *filed.notes)
        if not source.recognised and (source.problems or source.path.suffix != ".jsonl"):
            raise BadInput(f"{source.path} is not a transcript that vaultd can read", "Upgrade vaultd or the client.")

    def append(self, client: str, key: str, messages: Sequence[Message], *, room: str | None = None) -> None:
        """Add messages to the conversation that `client` knows as `key`."""
        with self._mind.changing() as batch:
            timed = [replace(message, time=message.time or batch.now) for message in messages]
            filed = Filer(batch, optional_line(room, "room")).append(Chat(client, key, timed))
            if filed.new:
                batch.log("file", *filed.notes)

    def read(self, client: str, key: str) -> list[Message]:
        """The turns as the notes have them now, with the owner's edits."""
        with self._mind.reading() as shelf:
            parts = [part for part in Parts(shelf).of(client, key) if shelf.stands(part) and shelf.sees(part)]
            return [turn for part in parts for turn in read_turns(part.body)]

    def forget(self, client: str, key: str) -> None:
        """Move a conversation's notes to the archive."""
        with self._mind.changing() as batch:
            for part in Parts(batch).of(client, key):
                if batch.stands(part) and batch.sees(part):
                    batch.log("forget", part)
                    batch.archive(part)


def _batches(chats: Iterable[Chat]) -> Iterator[list[Chat]]:
    held: list[Chat] = []
    size = 0
    for chat in chats:
        held.append(chat)
        size += chat.characters
        if len(held) >= _BATCH_CHATS or size >= _BATCH_CHARACTERS:
            yield held
            held, size = [], 0
    if held:
        yield held
