"""Decide which file a link means, by Obsidian's rules."""

import posixpath
from collections.abc import Iterable

from vaultd.notes.names import path_key


def link_name(target: str) -> str:
    """What a link and its file have in common: the last part of the path, in lower case, without `.md`."""
    return path_key(target).rpartition("/")[2].removesuffix(".md")


def resolve(target: str, source: str, namesakes: Iterable[str]) -> str | None:
    """Choose among the files whose `link_name` is the target's, for a link in the note at `source`."""
    if not target:
        return source
    files = {path: path_key(path) for path in sorted(namesakes)}
    wanted = path_key(target)
    # `a.pdf` means the note `a.pdf.md` only if no file is called `a.pdf`.
    name = posixpath.basename(wanted)
    if "." not in name or name not in map(posixpath.basename, files.values()):
        wanted += ".md"
    folder = posixpath.dirname(path_key(source))
    nearby = posixpath.normpath(posixpath.join("/", folder, wanted)).lstrip("/")
    exact = [nearby] if wanted.startswith(("./", "../")) else [wanted.lstrip("/"), nearby]
    for key in exact:
        for path in files:
            if files[path] == key:
                return path
    ending = [path for path, key in files.items() if key.endswith("/" + wanted)]
    return min(ending, key=lambda path: (not files[path].startswith(folder + "/"), len(path)), default=None)
