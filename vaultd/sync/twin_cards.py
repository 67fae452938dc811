"""Fold the two cards that two devices made for one entity under different file names."""

from vaultd.index.record import Record
from vaultd.memory.batch import Batch
from vaultd.notes.edits import edit_note
from vaultd.notes.names import name_key, stem
from vaultd.sync.merging import merge_versions
from vaultd.sync.quiet import Quiet

_TWINS = """layer = 'entities' AND scope = ?1 AND NOT archived AND role IS NULL AND id IN (
    SELECT id FROM files WHERE layer = 'entities' AND scope = ?1 AND NOT archived GROUP BY id HAVING count(*) > 1)"""


def fold_twin_cards(batch: Batch, quiet: Quiet) -> list[Record]:
    """Returns the cards that can go. `Ada (card).md` outlives `Ada.md`, since links to the plain name still find it."""
    kept: dict[str, Record] = {}
    folded = []
    twins = batch.select(_TWINS, (batch.scope,), lambda _: False)
    for card in sorted(twins, key=lambda card: (-len(card.path), card.path)):
        first = kept.setdefault(card.id, card)
        if first is card or not _made_twice(first, card):
            continue
        if all(each.sound and batch.stands(each) and quiet.allows(batch, each) for each in (first, card)):
            theirs = edit_note(batch.bytes_of(card), {"title": first.properties.text("title")})
            if merged := merge_versions(first.path, None, batch.bytes_of(first), theirs):
                kept[card.id] = batch.overwrite(first, merged)
                folded.append(card)
    return folded


def remove_twin(batch: Batch, card: Record) -> None:
    batch.discard(card)
    batch.log("resolve", card, reason="one card")


def _made_twice(first: Record, second: Record) -> bool:
    """Not a move or a rename that has only half arrived, whose other half would then take the last card away."""
    names = {name_key(first.title), name_key(second.title), name_key(stem(second.path))}
    return len(names) == 1 and stem(first.path) != stem(second.path) and "title" not in second.properties
