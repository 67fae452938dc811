"""Clear away spare files that no journal accounts for, when another file holds all of their bytes."""

from contextlib import suppress

from vaultd.errors import UnreadableNote
from vaultd.index.plan import listed_strays
from vaultd.index.scanner import read_file
from vaultd.layout.places import MEMORY
from vaultd.memory.batch import Batch
from vaultd.notes.writer import Writer, is_spare


def sweep_leftovers(batch: Batch) -> None:
    """No write is under way while a batch is open. Any other spare may hold an editor's save, so `status` names it."""
    writer = Writer(batch.root, MEMORY)
    for path in batch.ask(listed_strays):
        if is_spare(path.rpartition("/")[2]) and batch.rules.place(path).scope == batch.scope:
            with suppress(FileNotFoundError, UnreadableNote):
                data = read_file(batch.root, path, large=True)
                if not data.strip(b"\0") or _is_held_beside(batch, path, data):
                    writer.destroy(path, data)
    if writer.touched:
        batch.index.update(writer.touched, embed=False)


def _is_held_beside(batch: Batch, path: str, data: bytes) -> bool:
    folder = path.rpartition("/")[0]
    names = (file.name for file in (batch.root / folder).glob("[!.]*") if file.is_file() and not file.is_symlink())
    return any(read_file(batch.root, f"{folder}/{name}", large=True).startswith(data) for name in names)
