"""Work out which facts and which about-notes belong to each entity, without reading the facts' texts."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from vaultd.index.record import Record
from vaultd.layout.places import scope_folder
from vaultd.memory.cards import Cards, Subject
from vaultd.memory.page import Bullet, read_page
from vaultd.memory.shelf import Shelf
from vaultd.notes.names import name_key, path_key, safe_name, stem

TITLE = re.compile(r"^# About (\S.*)", re.MULTILINE)

_FACTS = """SELECT files.key, (
    SELECT json_group_object(each.key, each.value) FROM json_each(properties) AS each
    WHERE lower(trim(each.key)) IN ('about', 'subject')
) FROM files JOIN texts USING (key) WHERE layer = 'facts' AND scope = ? AND +role IS NULL ORDER BY filed, path"""


@dataclass
class Entity:
    subject: Subject
    fact_keys: set[int] = field(default_factory=set)
    """Of all its facts as the index has them: closed, private and archived ones too."""
    notes: list[Record] = field(default_factory=list)
    """More than one after a merge, or when a person copied the note."""


def gather_entities(shelf: Shelf, cards: Cards) -> dict[str, Entity]:
    """Each entity that has a fact or a note, by id. One with no card is spelt as its oldest fact spells it."""
    alike: dict[str, list[int]] = defaultdict(list)
    for key, names in shelf.ask(lambda catalog: catalog.rows(_FACTS, shelf.scope)):
        alike[names].append(key)
    # Facts that give the same names are about the same entities, so one of them speaks for all.
    oldest = shelf.ask(lambda catalog: catalog.records_by_key(keys[0] for keys in alike.values()))
    entities: dict[str, Entity] = {}
    for keys in alike.values():
        for subject in cards.subjects_of(oldest[keys[0]]):
            entities.setdefault(subject.id, Entity(subject)).fact_keys.update(keys)
    _match_notes(shelf, cards, entities)
    return entities


def note_paths(shelf: Shelf, subject: Subject) -> tuple[str, str]:
    """The note's path, and the one it takes when another name gives the same."""
    slug = re.sub(r"[\s,]+", "-", safe_name(name_key(subject.name))) or "entity"
    start = f"{scope_folder(shelf.scope)}/about-{slug}"
    return f"{start}.md", f"{start}-{subject.id[:4].lower()}.md"


def name_in_path(note: Record) -> str:
    return stem(note.path)[len("about-") :].replace("-", " ").title()


def _match_notes(shelf: Shelf, cards: Cards, entities: dict[str, Entity]) -> None:
    """A note says whose it is. One that was emptied or made by hand goes by its file name."""
    known = [*(entity.subject for entity in entities.values()), *cards.all, cards.owner]
    notes = [note for note in shelf.with_role("about") if not note.archived]
    for note in sorted(notes, key=lambda note: ("entity" not in note.properties, len(note.path))):
        written_id, name = note.properties.text("entity") or "", note.properties.text("about")
        subject = cards.with_id(written_id) or (cards.subject(name) if name else None)
        if subject is None:
            fitting = [each for each in known if path_key(note.path) in map(path_key, note_paths(shelf, each))]
            subject = min(fitting, key=lambda each: bool(entities.get(each.id, Entity(each)).notes), default=None)
        if subject := subject or _started_by_hand(cards, note):
            entities.setdefault(subject.id, Entity(subject)).notes.append(note)
    for entity in entities.values():
        entity.notes.sort(key=lambda note: note.properties.text("entity") != entity.subject.id)


def _started_by_hand(cards: Cards, note: Record) -> Subject | None:
    """A list of bullets, or a page headed "About", starts an entity. An essay is left alone."""
    page, titled = read_page(note.body, plain_bullets=True), TITLE.search(note.body)
    listing = all(isinstance(row, Bullet) or row.source[:1] in ("", "#") for row in page.rows)
    name = titled[1] if titled else name_in_path(note)
    return cards.subject(name[:100]) if page.bullets and name.strip() and (titled or listing) else None
