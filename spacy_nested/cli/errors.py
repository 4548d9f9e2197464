"""How a command speaks, and how it stops on bad input."""

import re
import sys
from typing import NoReturn

import typer

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def echo(text: str, *, err: bool = False) -> None:
    """The user's text can neither act on the terminal nor fail in its encoding."""
    encoding = (sys.stderr if err else sys.stdout).encoding or "utf-8"
    shown = _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)
    typer.echo(shown.encode(encoding, "backslashreplace").decode(encoding), err=err)


def fail(message: str) -> NoReturn:
    echo(f"Error: {message}", err=True)
    raise typer.Exit(1)
