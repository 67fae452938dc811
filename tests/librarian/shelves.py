"""A vault as the librarian's tests fill it and look at it: through its files."""

import json
import os
from datetime import date
from pathlib import Path

import frontmatter

from vaultd.notes.edits import edit_note

WEDNESDAY = "2024-05-15"
TODAY = date.today().isoformat()


class Shelves:
    def __init__(self, folder):
        self.folder = folder

    def file(self, memory_id, text, created=WEDNESDAY, under="Memory/Events", at="12:00", **properties):
        lines = [f"id: {memory_id}", f"created: {created}T{at}:00+00:00"]
        lines += [f"{name}: {json.dumps(value)}" for name, value in properties.items()]
        return self.folder.write(f"{under}/{memory_id}.md", "\n".join(["---", *lines, "---", text, ""]))

    def fill(self, count, text="Read chapter {} of the manual yesterday."):
        for number in range(count):
            self.file(f"m{number:03}", text.format(number))

    def set(self, **settings):
        file = self.folder / "Memory/Settings.md"
        file.write_bytes(edit_note(file.read_bytes(), settings))

    def use_endpoint(self, url, **settings):
        lines = [f"{name} = {json.dumps(value)}" for name, value in {"url": url, **settings}.items()]
        Path(os.environ["VAULTD_CONFIG"]).write_text("\n".join(["[endpoints.local]", *lines]))
        self.set(librarian_endpoint="local", librarian_model="tiny")

    def notes(self, under="Memory/Events"):
        """Each note in a folder, by its path."""
        files = sorted((self.folder / under).rglob("*.md"))
        return {file.relative_to(self.folder.path).as_posix(): frontmatter.load(file) for file in files}

    def texts(self, under="Memory/Events"):
        return sorted(note.content for note in self.notes(under).values())

    def __getitem__(self, memory_id):
        """Its properties, wherever it is."""
        (found,) = (note for note in self.notes("Memory").values() if note.get("id") == memory_id)
        return found

    def saying(self, words):
        (found,) = (note for note in self.notes().values() if words in note.content)
        return found

    @property
    def ledger(self):
        return "".join(file.read_text(encoding="utf-8") for file in (self.folder / "Memory/Ledger").glob("*.md"))
