"""Put a conversation before its forks, which are then filed without the turns that they repeat."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from vaultd.exchange.conversations.chat import Chat

_MOST_HELD = 20_000_000
"""In characters. Past this the forks go ahead, and are filed whole if their originals are not there yet."""


def originals_first(chats: Iterable[Chat]) -> Iterator[Chat]:
    """An export lists the newest first, and a log that was forked may be written to after its fork."""
    passed: dict[str, set[int]] = {}
    waiting: dict[str, list[Chat]] = {}
    held = 0

    def with_forks(ready: list[Chat]) -> Iterator[Chat]:
        for chat in ready:
            passed.setdefault(chat.key, set()).update(hash(each.text) for each in chat.messages)
            ready += waiting.pop(chat.key, [])
            yield _as_far_as_shared(chat, passed)

    def the_rest() -> Iterator[Chat]:
        forks = {chat.key for each in waiting.values() for chat in each}
        for original in sorted(waiting, key=forks.__contains__):
            yield from with_forks(waiting.pop(original, []))

    for chat in chats:
        if chat.copied is None or chat.copied.key in passed:
            yield from with_forks([chat])
            continue
        waiting.setdefault(chat.copied.key, []).append(chat)
        if (held := held + chat.characters) > _MOST_HELD:
            yield from the_rest()
            held = 0
    yield from the_rest()


def _as_far_as_shared(chat: Chat, passed: dict[str, set[int]]) -> Chat:
    """An original that was edited after the fork no longer has all the turns that the fork copied."""
    if chat.copied is None or chat.copied.key not in passed:
        return chat
    copies, theirs = chat.messages[: chat.copied.messages], passed[chat.copied.key]
    shared = next((at for at, each in enumerate(copies) if hash(each.text) not in theirs), len(copies))
    return replace(chat, copied=replace(chat.copied, messages=shared))
