"""Time importing a Mind Palace of ROWS memories, importing it again, and a trip through a zip.

python tests/benchmarks/import_export.py [ROWS ...]
"""

import os
import random
import resource
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from itertools import pairwise
from pathlib import Path

from vaultd import Vault
from vaultd.layout.template import set_up


def make_palace(file: Path, rows: int) -> None:
    """One row in twenty is an entity, and one in five a fact about one."""
    chance = random.Random(1)
    words = ["".join(chance.choices("aeioubdgklmnprst", k=7)) for _ in range(5000)]
    entities = rows // 20
    with closing(sqlite3.connect(file)) as db, db:
        db.execute("CREATE TABLE entities (id INTEGER PRIMARY KEY, name, kind)")
        db.execute("CREATE TABLE chunks (id INTEGER PRIMARY KEY, layer, content, entity_id, created)")
        for number in range(entities):
            db.execute("INSERT INTO entities VALUES (?, ?, 'person')", (number, f"Person {number}"))
        for number in range(rows - entities):
            layer, entity = ("events", None) if number % 5 else ("entities", chance.randrange(entities))
            text, created = " ".join(chance.choices(words, k=30)), f"2025-{number % 12 + 1:02}-01T10:00:00+00:00"
            db.execute("INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?)", (layer, text, entity, created))


def measure(scratch: Path, rows: int) -> None:
    os.environ.update(VAULTD_STATE_DIR=str(scratch / "state"), VAULTD_CONFIG=str(scratch / "config.toml"))
    make_palace(scratch / "mind.db", rows)
    batch_ends: list[float] = []

    def progress(label: str, done: int, total: int) -> None:
        if label.startswith("Importing"):
            batch_ends.append(time.monotonic())

    for name in ("first", "second"):
        set_up(scratch / name, "Alex")
    with Vault.open(scratch / "first", progress=progress) as first, Vault.open(scratch / "second") as second:
        for what, work in (
            ("import", lambda: first.transfer.import_sapphire(scratch / "mind.db")),
            ("import again", lambda: first.transfer.import_sapphire(scratch / "mind.db")),
            ("export", lambda: first.transfer.export(scratch / "all.zip")),
            ("import zip", lambda: second.transfer.import_zip(scratch / "all.zip")),
        ):
            started, used = time.monotonic(), time.process_time()
            work()
            seconds, processor = time.monotonic() - started, time.process_time() - used
            print(f"{rows:,} rows, {what}: {seconds:.1f} s, {processor:.1f} s of CPU")
            if what == "import":
                print(f"  longest batch: {max(b - a for a, b in pairwise([started, *batch_ends])):.1f} s")
    print(f"  peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MiB")


if __name__ == "__main__":
    for size in sys.argv[1:] or ["2000", "20000"]:
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder).resolve(), int(size))
