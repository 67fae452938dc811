"""What commands take besides plain arguments: standard input, keys, and answers to questions."""

import os
import sys
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import click

from vaultd.cli.options import shared
from vaultd.cli.terminal import can_ask, one_line
from vaultd.errors import BadInput, NeedsConfirmation, UnreadableNote
from vaultd.notes.encoding import MAX_NOTE_BYTES, decode

F = TypeVar("F", bound=Callable[..., Any])

_ASK = "\0ask"


def text_of(words: tuple[str, ...] | str) -> str:
    """The words of a TEXT argument, or standard input if it is `-`."""
    text = words if isinstance(words, str) else " ".join(words)
    if text != "-":
        return text
    try:
        return decode(sys.stdin.buffer.read(MAX_NOTE_BYTES + 1)).text
    except UnreadableNote:
        raise BadInput("Standard input is not text, or is over 10 MB long", "Pass a shorter text as UTF-8.") from None


def key_option(purpose: str, *, new: bool = False) -> Callable[[F], F]:
    """`--key WORD`, or a bare `--key`, which takes VAULTD_KEY or asks. A `new` key is asked for twice."""

    def resolve(context: click.Context, _: click.Parameter, value: str | None) -> str | None:
        if new and value not in (None, _ASK) and os.environ.get("VAULTD_KEY") not in (None, "", value):
            remedy = "Put a bare --key last to use VAULTD_KEY, or unset that."
            raise BadInput("--key took the next word as the key, while VAULTD_KEY holds another", remedy)
        if value != _ASK or context.resilient_parsing:
            return value
        if key := os.environ.get("VAULTD_KEY"):
            return key
        if not can_ask():
            raise BadInput("--key has no value, and there is no terminal to ask at", "Set VAULTD_KEY.")
        return str(click.prompt("Key", hide_input=True, confirmation_prompt=new, err=True))

    text = f"{purpose} With no value, it is taken from VAULTD_KEY or asked for."
    return click.option("--key", is_flag=False, flag_value=_ASK, metavar="[KEY]", callback=resolve, help=text)


def among(names: Iterable[str]) -> Callable[[click.Context, click.Parameter, str], list[str]]:
    """Shell completion that offers names without refusing others, as `click.Choice` would."""
    return lambda _context, _parameter, begun: sorted(name for name in names if name.startswith(begun))


def require_yes(question: str) -> None:
    """Go on only with --yes, or a yes at the terminal."""
    if shared("yes"):
        return
    if not can_ask():
        raise NeedsConfirmation(question)
    if not click.confirm(f"{one_line(question)}. Go ahead?", err=True):
        raise NeedsConfirmation("Nothing was changed", "")


def typed_scope(given: str | None, scope: str, what: str) -> str:
    """The name that confirms a wipe. --yes does not."""
    if given is None and can_ask():
        return str(click.prompt(f"This destroys {what} in {one_line(scope)} for good. Type the scope's name", err=True))
    return given or ""


def pairs(written: tuple[str, ...], option: str) -> list[tuple[str, str]]:
    split = [each.partition("=") for each in written]
    for name, equals, value in split:
        if not name.strip() or not value.strip():
            raise BadInput(f"{option} {name}{equals}{value} is not of the form KEY=VALUE", f"Try {option} city=Lisbon.")
    return [(name, value) for name, _, value in split]
