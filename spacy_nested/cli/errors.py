"""Prints a command's messages, and stops it on bad input."""

import re
import sys
from typing import NoReturn

import typer

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def echo(text: str, *, err: bool = False) -> None:
    """Print a line, and escape control characters and any that the terminal cannot encode."""
    encoding = (sys.stderr if err else sys.stdout).encoding or "utf-8"
    shown = _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)
    typer.echo(shown.encode(encoding, "backslashreplace").decode(encoding), err=err)


def fail(message: str) -> NoReturn:
    """Print an error without a traceback, and end the command with the status 1."""
    echo(f"Error: {message}", err=True)
    raise typer.Exit(1)
