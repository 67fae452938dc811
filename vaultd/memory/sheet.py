"""The self sheet: who this mind is, one section a file."""

from dataclasses import dataclass

from vaultd.errors import BadInput
from vaultd.index.record import Record
from vaultd.layout.places import VERSIONS, folder_of
from vaultd.memory.archive import version_reason
from vaultd.memory.batch import Batch
from vaultd.memory.ledger import lines_of
from vaultd.memory.mind import Mind
from vaultd.memory.results import Receipt, is_standing_note, receipt
from vaultd.memory.sheet_watch import Seen, archive_replaced_sections, remember_sections
from vaultd.memory.shelf import Shelf
from vaultd.memory.text import checked_line, checked_text
from vaultd.notes.edits import new_note
from vaultd.notes.names import derived_id, name_key, safe_name, stem, text_hash
from vaultd.notes.resolve import link_name

SECTIONS = ("identity", "values", "growing", "relationships", "handles", "terms", "voice", "origin")
BUDGET = 2000


@dataclass(frozen=True)
class Section:
    name: str
    text: str
    id: str
    path: str


@dataclass(frozen=True)
class Version:
    section: str
    text: str
    replaced: str | None
    """When, if the ledger says."""
    path: str


class Sheet:
    def __init__(self, mind: Mind) -> None:
        self._mind = mind

    def show(self, section: str | None = None) -> list[Section]:
        with self._mind.reading() as shelf:
            return [Section(section_name(each), each.body, each.id, each.path) for each in sections(shelf, section)]

    def set(self, section: str, text: str) -> Receipt:
        """Replace a section, or start one. The old text is archived."""
        with self._mind.changing() as batch:
            seen = archive_replaced_sections(batch) if batch.is_tender else {}
            old = next(iter(sections(batch, section)), None)
            record = set_section(batch, section, text)
            if record != old:
                batch.log("self", record, reason=version_reason(old, record) if old else "")
        # A text that vaultd wrote is a finished one, however soon it is edited.
        remember_sections(batch, {**seen, record.path: Seen(record.text, 0)} if batch.is_tender else {})
        return receipt(record, new=old is None)

    def history(self, section: str | None = None) -> list[Version]:
        """The replaced texts, the latest first."""
        with self._mind.reading() as shelf:
            shown = set(map(section_name, sections(shelf)))
            times = {
                (deed.ids[0], deed.reason): line.time.isoformat(timespec="milliseconds")
                for _, line in reversed(list(lines_of(shelf)))
                for deed in line.deeds
                if deed.ids
            }
            versions = []
            for each in shelf.everything(VERSIONS):
                name = section_name(each)
                wanted = each.properties.text("layer") == "self" and name == name_key(section or name)
                if wanted and (shelf.agent is None or (name in shown and not each.private)):
                    replaced = times.get((each.properties.text("version_of") or "", f"was {text_hash(each.body)}"))
                    versions.append(Version(name, each.body, replaced, each.path))
        return sorted(versions, key=lambda version: version.replaced or "", reverse=True)


def section_name(record: Record) -> str:
    return name_key(record.title)


def sections(shelf: Shelf, name: str | None = None) -> list[Record]:
    """The scope's own sections: the usual ones in their order, then the others by name."""
    found = [each for each in shelf.live("self", own=True) if not is_standing_note(each)]
    found = [each for each in found if name is None or section_name(each) == name_key(name)]
    order = {known: at for at, known in enumerate(SECTIONS)}
    return sorted(found, key=lambda each: (order.get(section_name(each), len(order)), section_name(each)))


def set_section(batch: Batch, section: str, text: str) -> Record:
    name, text = name_key(checked_line(section, "section's name")), checked_text(text)
    if len(text) > BUDGET:
        raise BadInput(f"The text is {len(text):,} characters long, and a section holds {BUDGET:,}", "Shorten it.")
    if old := sections(batch, name):
        return batch.rewrite(old[0], text)
    section_id, base = derived_id(batch.scope, "self", name), safe_name(name) or "section"
    while batch.with_id(section_id):
        section_id = derived_id(section_id)
    # Sharing a name with one of the owner's notes would change what their links mean.
    taken = any(each.layer == "notes" for each in batch.select("name = ?", (link_name(base),), lambda _: False))
    path = batch.free_path(f"{folder_of(batch.scope, 'self')}/{base}{' (self)' * taken}.md")
    return batch.create(path, new_note({"id": section_id, "title": name if stem(path) != name else None}, text))
