"""`vaultd demo`."""

import shlex
from datetime import date, timedelta
from itertools import count
from pathlib import Path

import click

from vaultd.cli.access import open_vault
from vaultd.cli.hit_list import print_hits
from vaultd.cli.options import command, shared
from vaultd.cli.terminal import one_line, report, say, styled
from vaultd.errors import BadInput

SEARCHES = (
    ("In your own words", "who repairs bicycles"),
    ("By meaning, with no word in common", "physician"),
    ("A phrase, word for word", '"cold and slow"'),
    ("An error code", "ECONNRESET"),
    ("Something that `vaultd remember` was told", "what is Alex allergic to"),
)


@command("demo")
@click.argument("folder", required=False)
def main(folder: str | None) -> None:
    """Make a small sample vault and show a few searches on it.

    FOLDER must be new or empty. The default is vaultd-demo in the working folder.
    """
    from vaultd.layout.template import copy_sample

    unused = (Path(f"vaultd-demo{f'-{n}' if n > 1 else ''}") for n in count(1))
    chosen = folder or shared("vault") or next(path for path in unused if not path.exists())
    root = Path(chosen).expanduser().resolve()
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise BadInput(f"{root} is not an empty folder", "Name a new one: the demo never touches existing notes.")
    copy_sample(root)
    vault = open_vault(root, "default")
    vault.remember("Alex is allergic to walnuts.", pin=True, category="Health")
    vault.remember("Alex prefers trains to planes.", category="Travel")
    vault.entities.add("Ada Byron", "person", fields={"birthday": f"{date.today() + timedelta(5):%m-%d}"})
    vault.save("Agreed with Ada to page someone after three failed exports.", importance=4, room="work", entity="Ada")
    vault.goals.create("Run ten kilometres again", priority="high", due="in 3 months")
    briefing = vault.wake().partition("\n\n## Recent changes")[0]
    found = {query: vault.search(query, limit=1) for _, query in SEARCHES}

    def for_people() -> None:
        say(f"Made a sample vault in {one_line(str(root))}. Obsidian can open it.")
        for point, query in SEARCHES:
            say(f"\n{styled(f'# {point}', dim=True)}\n{styled(f'$ vaultd search {shlex.quote(query)}', fg='cyan')}")
            hits = list(map(vars, found[query]))
            print_hits(hits, root) if hits else say("Nothing found: this search needs the model.")
        say(f"\n{styled('# What an agent is told as it wakes up', dim=True)}\n{styled('$ vaultd wake', fg='cyan')}")
        say(briefing)
        say("\nThe facts are also in Memory/about-alex.md. Edit them there, and the memory follows.")
        say(f"Try your own there:   vaultd --vault {one_line(shlex.quote(str(chosen)))} search WORDS")
        say("Then on your notes:   vaultd --vault FOLDER search WORDS")

    report({"vault": str(root), "searches": found, "wake": briefing}, for_people)
