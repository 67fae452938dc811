"""Read a palace's drawers, and put together again the texts that MemPalace cut up."""

from collections.abc import Iterator
from itertools import groupby

from vaultd.exchange.transfer.arrival import (
    Arrival,
    Row,
    day_in,
    in_order,
    line_in,
    number_in,
    object_in,
    text_in,
    time_in,
    title_of,
    without_overlaps,
)
from vaultd.exchange.transfer.database import Database
from vaultd.exchange.transfer.summary import Account
from vaultd.memory.events import HALLS
from vaultd.notes.edits import Scalar
from vaultd.notes.names import text_hash

STORES = ("chroma.sqlite3", "sqlite_exact.sqlite3")

_TEXT, _ID = "chroma:document", "chroma:id"
_CHUNK, _OVERLAP = 800, 100
_CHROMA = """
SELECT drawer.id, embedding_id, key, coalesce(string_value, int_value, float_value)
FROM embeddings AS drawer JOIN segments ON segments.id = segment_id
LEFT JOIN embedding_metadata AS detail ON detail.id = drawer.id
WHERE collection = ? ORDER BY drawer.id"""
_COUNTS = {
    True: "SELECT count(*) FROM embeddings JOIN segments ON segments.id = segment_id WHERE collection = ?",
    False: "SELECT count(*) FROM documents WHERE collection_id = ?",
}


def read_drawers(database: Database, account: Account, configured: str) -> Iterator[Arrival]:
    chroma = "embeddings" in database.tables
    for collection, name in database.query("SELECT id, name FROM collections").fetchall():
        source = database.source(line_in(name).removeprefix("mempalace_"))
        (count,) = database.query(_COUNTS[chroma], collection).fetchone()
        if name not in ("mempalace_drawers", configured):
            reason = "MemPalace's index of the drawers" if name == "mempalace_closets" else "not drawers"
            account.skip_table(source, count, reason)
            continue
        account.expect(source, count)
        groups: dict[tuple[str, ...], list[Row]] = {}
        for drawer in _drawers(database, collection, chroma):
            if drawer.get("room") == "_registry" or drawer.get("is_sentinel") is True:
                account.settle([source], "a placeholder")
            else:
                groups.setdefault((line_in(drawer.get("wing")), *_group(drawer)), []).append(drawer)
        arrivals = [_arrival(group, drawers, source) for group, drawers in groups.items()]
        yield from sorted(arrivals, key=lambda each: each.created.timestamp() if each.created else 0)


def _drawers(database: Database, collection: object, chroma: bool) -> Iterator[Row]:
    if not chroma:
        query = "SELECT id, document, metadata_json FROM documents WHERE collection_id = ?"
        for name, text, details in database.query(query, collection):
            yield {**object_in(details), _ID: name, _TEXT: text}
        return
    for (_, name), details in groupby(database.query(_CHROMA, collection), key=lambda row: row[:2]):
        drawer = {key: value for _, _, key, value in details}
        yield {**drawer, _ID: name, "is_sentinel": "is_sentinel" in drawer}


def _group(drawer: Row) -> tuple[str, ...]:
    """The layer, then what the drawers of one text have in common."""
    file, room = text_in(drawer.get("source_file")), line_in(drawer.get("room"))
    whole = line_in(drawer.get("parent_entry_id") or drawer.get("parent_drawer_id"))
    if drawer.get("type") == "diary_entry":
        return "diary", whole or line_in(drawer[_ID])
    if whole:
        return "events", whole
    if room == "daily" and "entry_index" in drawer:
        return "events", file, line_in(drawer.get("date")), line_in(drawer["entry_index"])
    if file and drawer.get("ingest_mode") in ("convos", "sweep"):
        return "conversations", file, room, line_in(drawer["ingest_mode"])
    if file and ("source_mtime" in drawer or drawer.get("added_by") == "mempalace"):
        return "knowledge", file, room
    return "events", line_in(drawer[_ID])


def _arrival(group: tuple[str, ...], drawers: list[Row], source: str) -> Arrival:
    wing, layer = group[:2]
    drawers = in_order(in_order(drawers, "chunk_index"), "entry_chunk_index")
    first, pieces = drawers[0], [text_in(drawer.get(_TEXT)) for drawer in drawers]
    file, importance = line_in(first.get("source_file")), number_in(first.get("importance"))
    rating, hall = min(max(round(importance or 3), 1), 5), line_in(first.get("hall")).removeprefix("hall_")
    properties: dict[str, Scalar | None] = {
        "importance": None if rating == 3 else rating,
        "room": line_in(first.get("room")) or None,
        "hall": hall if hall in HALLS else None,
        "label": hall if hall not in (*HALLS, "", "general", "diary") else None,
        "date": day_in(first.get("date") or first.get("content_date") or first.get("authored_at")),
        "source": file or None,
    }
    text = "".join(pieces)
    if layer == "knowledge":
        text = without_overlaps(pieces, _OVERLAP)
    elif layer == "conversations":
        text = _transcript(drawers)
        properties["date"] = day_in(min(line_in(each.get("timestamp")) for each in drawers)) or properties["date"]
    elif layer == "diary":
        agent = line_in(first.get("agent"))[:100] or wing.removeprefix("wing_")[:100] or "mempalace"
        properties = {"agent": agent, "room": line_in(first.get("topic")) or None}
        # An agent's diary has a wing of its own there, and a folder of its own here.
        wing = "" if wing.casefold() == f"wing_{agent.replace(' ', '_')}".casefold() else wing
    elif (by := line_in(first.get("added_by"))) not in ("", "mcp", "mempalace"):
        properties["by"] = by
    return Arrival(
        layer,
        [source] * len(drawers),
        [*group, text_hash(text)],
        text,
        scope=wing,
        title=title_of(file) if layer in ("knowledge", "conversations") else "",
        created=time_in(first.get("filed_at")),
        properties=properties,
    )


def _transcript(drawers: list[Row]) -> str:
    """An exchange is a drawer, or several when it was cut at the size limit."""
    joined, was_cut = [], False
    for drawer in sorted(drawers, key=lambda drawer: line_in(drawer.get("timestamp"))):
        piece = text_in(drawer.get(_TEXT))
        joined.append(piece if was_cut and not piece.startswith("> ") else f"\n\n{piece}")
        was_cut = len(piece) == _CHUNK and drawer.get("ingest_mode") == "convos"
    return "".join(joined)
