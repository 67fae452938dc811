"""Keep a page for each entity with facts: take its edits in, then write it anew."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace

from vaultd.index.record import Record
from vaultd.layout.places import scope_folder
from vaultd.memory.batch import Batch
from vaultd.memory.cards import UNNAMED_OWNER, Cards, Subject, card_id
from vaultd.memory.clearing import last_clearing
from vaultd.memory.page import Bullet, Page, Row, marked, read_page, shown, unescaped
from vaultd.memory.shelf import by_age
from vaultd.memory.text import linked_name
from vaultd.notes.names import name_key, path_key, safe_name, stem
from vaultd.sync.about_edits import PINNED, UNSORTED, AboutEdits, heading_of, line_ids, state_of
from vaultd.sync.pages import KEEP, Line, page_of, prose_besides, rewritten, write_page
from vaultd.sync.quiet import Quiet

_HINT = "%% Reword a line, add a bullet or delete one, and the memory follows. Other text is yours and stays. %%"
_TITLE = re.compile(r"^# About (\S.*)", re.MULTILINE)


@dataclass
class _Entity:
    subject: Subject
    facts: dict[str, Record] = field(default_factory=dict)
    """By path."""
    notes: list[Record] = field(default_factory=list)
    """More than one after a merge, or when a person copied the note."""
    pages: list[tuple[Page, dict[int, str]]] = field(default_factory=list)
    """Each note as it was read, with what its bullets stand for."""


def tend_about_notes(batch: Batch, quiet: Quiet, only: Collection[str] | None = None) -> None:
    """`only` names the entities, by id, whose facts have just changed."""
    cards = Cards(batch)
    entities: dict[str, _Entity] = {}
    _follow(entities, cards, [(None, fact) for fact in by_age(batch.everything("facts"))])
    _match_notes(batch, cards, entities)
    ready = [
        entity
        for entity in entities.values()
        if (only is None or entity.subject.id in only)
        and all(note.sound and quiet.allows(batch, note) for note in entity.notes)
    ]
    for entity in ready:
        for note in entity.notes:
            mark, page = batch.mark(), page_of(batch, note, "facts", plain_bullets=True)
            edits = AboutEdits(batch, cards, entity.subject, note, list(entity.facts.values()))
            entity.pages.append((page, edits.take_in(page)))
            _follow(entities, cards, batch.changes_since(mark))  # a fact may be on several pages
    for entity in ready:
        entity.subject = cards.with_id(entity.subject.id) or entity.subject
        with batch.leaving_out_unwritable(), batch.all_or_none():
            _write(batch, entity)


def _follow(entities: dict[str, _Entity], cards: Cards, changes: list[tuple[Record | None, Record]]) -> None:
    for before, fact in changes:
        for subject in cards.subjects_of(fact) if fact.layer == "facts" and not fact.role else ():
            facts = entities.setdefault(subject.id, _Entity(subject)).facts
            if before and before.path != fact.path:
                facts.pop(before.path, None)
            facts[fact.path] = fact


def _paths(batch: Batch, subject: Subject) -> tuple[str, str]:
    """The note's path, and the one it takes when another name gives the same."""
    slug = re.sub(r"[\s,]+", "-", safe_name(name_key(subject.name))) or "entity"
    start = f"{scope_folder(batch.scope)}/about-{slug}"
    return f"{start}.md", f"{start}-{subject.id[:4].lower()}.md"


def _match_notes(batch: Batch, cards: Cards, entities: dict[str, _Entity]) -> None:
    """A note says whose it is. One that was emptied or made by hand goes by its file name."""
    known = [*(entity.subject for entity in entities.values()), *cards.all, cards.owner]
    notes = [note for note in batch.with_role("about") if not note.archived]
    for note in sorted(notes, key=lambda note: ("entity" not in note.properties, len(note.path))):
        written_id, name = note.properties.text("entity") or "", note.properties.text("about")
        subject = cards.with_id(written_id) or (cards.subject(name) if name else None)
        if subject is None:
            fitting = [each for each in known if path_key(note.path) in map(path_key, _paths(batch, each))]
            subject = min(fitting, key=lambda each: bool(entities.get(each.id, _Entity(each)).notes), default=None)
        if subject := subject or _started_by_hand(cards, note):
            entities.setdefault(subject.id, _Entity(subject)).notes.append(note)
    for entity in entities.values():
        entity.notes.sort(key=lambda note: note.properties.text("entity") != entity.subject.id)


def _started_by_hand(cards: Cards, note: Record) -> Subject | None:
    """A list of bullets, or a page headed "About", starts an entity. An essay is left alone."""
    page, titled = read_page(note.body, plain_bullets=True), _TITLE.search(note.body)
    listing = all(isinstance(row, Bullet) or row.source[:1] in ("", "#") for row in page.rows)
    name = titled[1] if titled else stem(note.path)[6:].replace("-", " ").title()
    return cards.subject(name[:100]) if page.bullets and name.strip() and (titled or listing) else None


def _write(batch: Batch, entity: _Entity) -> None:
    subject, note, all_facts = entity.subject, next(iter(entity.notes), None), list(entity.facts.values())
    ids = {fact.key: line_id for line_id, fact in line_ids([fact for fact in all_facts if batch.stands(fact)]).items()}
    facts = {
        ids[fact.key]: fact
        for fact in all_facts
        if fact.key in ids and fact.body and not batch.is_private(fact) and fact.key not in batch.lapsed
    }
    if not facts and note is None:
        return
    for extra in entity.notes[1:]:
        batch.archive(extra)
    page, meaning = entity.pages[0] if note else (Page([]), {})
    kept = {bullet.id for bullet in page.bullets if meaning[bullet.number] == KEEP}
    wanted = {each: Line(heading_of(fact), marked(each, fact.body)) for each, fact in facts.items() if each not in kept}
    others = [line for other in entity.pages[1:] for line in prose_besides(page, *other)]
    headings = {PINNED, UNSORTED, *map(heading_of, all_facts)}
    former = note and _former_name(batch, subject, note)
    properties = {
        "about": subject.link,
        "entity": subject.id,
        "written_as": None if _id_comes_from(batch, subject, subject.name) else subject.name,
        "facts": [f"{line_id}-{state_of(fact)}" for line_id, fact in facts.items()] or None,
        "forgotten": sorted({fact.id for fact in all_facts} - facts.keys()) or None,
        "cleared": note.properties.text("cleared") if note else None,
    }
    if note is None or not note.properties.text("entity") or any(bullet.id is None for bullet in page.bullets):
        properties["cleared"] = last_clearing(batch).time
    body = rewritten(_titled(page, subject, former), meaning, wanted, others, headings, _order)
    write_page(batch, note, _path(batch, subject, note, former), properties, body)


def _order(heading: str) -> tuple[object, ...]:
    return name_key(heading) != name_key(PINNED), name_key(heading) == name_key(UNSORTED), name_key(heading)


def _former_name(batch: Batch, subject: Subject, note: Record) -> str | None:
    """The name that the entity had when the note was last written, if it has another now.

    Obsidian repairs the link in `about` when a card is renamed. Then `written_as` tells the old name, and on a note
    without one the entity's id shows whether the title or the file name still has it.
    """
    titled, current = _TITLE.search(note.body), (name_key(subject.name), name_key(linked_name(subject.link)))
    seen = (unescaped(titled[1]) if titled else "", stem(note.path)[6:].replace("-", " "))
    written_as = note.properties.text("written_as")
    written = [written_as] if written_as else [name for name in seen if _id_comes_from(batch, subject, name)]
    names = (linked_name(note.properties.text("about") or subject.name), *written)
    return next((name for name in names if name_key(name) not in current), None)


def _id_comes_from(batch: Batch, subject: Subject, name: str) -> bool:
    return subject.id == card_id(subject.card.scope if subject.card else batch.scope, name)


def _titled(page: Page, subject: Subject, former: str | None) -> Page:
    title = f"# About {shown(subject.name)}"
    if not page.rows:
        return Page([Row(line, "") for line in (title, "", _HINT)])
    old = {f"# About {shown(name)}" for name in (*subject.nicknames, UNNAMED_OWNER, former) if name}
    return Page([replace(row, source=title) if row.source in old else row for row in page.rows])


def _path(batch: Batch, subject: Subject, note: Record | None, former: str | None) -> str:
    """A note follows its entity's new name. Otherwise it stays where it is, also if a person renamed it."""
    plain, distinct = _paths(batch, subject)
    if note and (former is None or note.path in (plain, distinct)):
        return note.path
    return plain if batch.is_free(plain) else batch.free_path(distinct)
