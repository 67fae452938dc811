"""Take in the conflict copy of an about-note or of Review.md, so that the edits on both count."""

from collections.abc import Sequence
from dataclasses import replace

from vaultd.index.record import Record
from vaultd.layout.places import scope_folder
from vaultd.memory.batch import Batch
from vaultd.memory.page import Page, shown
from vaultd.memory.proposals import open_proposals
from vaultd.notes.edits import edit_note, new_note
from vaultd.notes.properties import Properties
from vaultd.sync.about_subjects import TITLE, name_in_path
from vaultd.sync.pages import KEEP, page_of, prose_besides
from vaultd.sync.review_note import take_in

_HEADING = "## From another device"


def take_about_copy(batch: Batch, ours: Record, theirs: Record) -> None:
    """It becomes a second about-note of the entity, which is then taken in and archived like any other."""
    if not theirs.body:
        return
    name = theirs.properties.text("about") or ours.properties.text("about")
    about = name or (titled[1] if (titled := TITLE.search(theirs.body)) else name_in_path(ours))
    data = edit_note(theirs.text.encode(), {"about": about})
    if all(note.text.encode() != data for note in batch.with_role("about")):  # else an earlier round has done this
        batch.create(batch.free_path(f"{ours.path[:-3]}-copy.md"), data)


def take_review_copy(batch: Batch, ours: Record, theirs: Record) -> None:
    mine, other = (page_of(batch, note, "proposals", plain_bullets=False) for note in (ours, theirs))
    # Ticks go first, so that a yes on one device outweighs a no on the other.
    for note, page in ((ours, mine), (theirs, other)):
        ticked = [bullet for bullet in page.bullets if (bullet.box or "").strip() not in ("", "-")]
        take_in(batch, replace(note, properties=Properties()), Page([*ticked]))
    unplaced = [*take_in(batch, ours, mine), *take_in(batch, theirs, other)]
    meaning = {bullet.number: KEEP if bullet in unplaced else bullet.id or KEEP for bullet in other.bullets}
    # Where both reworded a proposal that is still open, the other wording stays on the page as the person's own text.
    wordings = {proposal.id: shown(proposal.body) for proposal in open_proposals(batch)}
    outworded = [
        f"- {bullet.shown}"
        for bullet in (*mine.bullets, *other.bullets)
        if bullet.edited and bullet not in unplaced and wordings.get(bullet.id or "", bullet.shown) != bullet.shown
    ]
    outworded = [line for line in outworded if line not in ours.body.splitlines()]
    add_to_review(batch, [*(line.text.strip("\n") for line in prose_besides(mine, other, meaning)), *outworded])


def add_to_review(batch: Batch, lines: Sequence[str]) -> None:
    """As prose, which stays until a person deletes it."""
    if not lines:
        return
    text = "\n".join(lines)
    note = next((note for note in batch.with_role("review") if not note.archived), None)
    if note is None:
        batch.create(f"{scope_folder(batch.scope)}/Review.md", new_note({}, f"# Review\n\n{_HEADING}\n\n{text}"))
    elif not note.body:  # an emptied page rejects nothing, and must not start to
        batch.edit(note, {"proposals": None}, f"# Review\n\n{_HEADING}\n\n{text}")
    else:
        last = next((line for line in reversed(note.body.splitlines()) if line.startswith("## ")), None)
        batch.edit(note, {}, "\n\n".join([note.body, *[_HEADING] * (last != _HEADING), text]))
