"""Writes the results of `annotate`, in the format that the output's suffix names."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import IO, Any, NamedTuple

import typer
from spacy.tokens import DocBin

from ..cli.errors import echo, fail
from ..io.formats.tools.spreadsheet import csv_header, csv_lines
from ..io.output import replacing
from ..reports.viewer import PageWriter, Sheet
from ..spans.table import make_rows
from .trees import as_trees
from .views import View, as_docbin, as_jsonl, as_marks, load_marks

STANDARD_OUTPUT = Path("-")


def _write_jsonl(pieces: Iterable[bytes], stream: IO[bytes]) -> None:
    stream.writelines(pieces)


def _write_csv(pieces: Iterable[bytes], stream: IO[bytes]) -> None:
    stream.write(csv_header().encode())
    for piece in pieces:
        rows = (row for entry in load_marks(piece) for row in make_rows(*entry))
        stream.write(csv_lines(rows).encode("utf-8", "backslashreplace"))


def _write_docbin(pieces: Iterable[bytes], stream: IO[bytes]) -> None:
    whole = DocBin(store_user_data=True)
    for piece in pieces:
        whole.merge(DocBin(store_user_data=True).from_bytes(piece))
    try:
        stream.write(whole.to_bytes())
    except ValueError:
        fail("A DocBin holds at most 4 GB of tokens. Write .jsonl, or divide the input.")


def _write_page(pieces: Iterable[bytes], stream: IO[bytes]) -> None:
    with PageWriter() as writer:
        for piece in pieces:
            writer.add(Sheet(*entry) for entry in load_marks(piece))
        writer.write(stream)


class _Format(NamedTuple):
    """The view that makes an output's pieces, and the function that joins them."""

    view: View
    write: Callable[[Iterable[bytes], IO[bytes]], None]


_FORMATS = {
    ".jsonl": _Format(as_jsonl, _write_jsonl),
    ".csv": _Format(as_marks, _write_csv),
    ".spacy": _Format(as_docbin, _write_docbin),
    ".html": _Format(as_marks, _write_page),
}


def choose_view(output: Path | None) -> View:
    """Choose the view that makes the pieces of this output. Without an output, it draws trees."""
    if output is None or output == STANDARD_OUTPUT:
        return as_trees if output is None else as_jsonl
    if output.suffix.lower() not in _FORMATS:
        fail(f"{output}: the output must end in one of {', '.join(_FORMATS)}. Rename it.")
    return _FORMATS[output.suffix.lower()].view


def write_output(output: Path | None, pieces: Iterable[Any]) -> None:
    """Write the output of each batch to a file, or print it."""
    if output is None:
        for piece in pieces:
            echo(piece)
    elif output == STANDARD_OUTPUT:
        for piece in pieces:
            typer.echo(piece, nl=False)
    else:
        with replacing([output]) as (partial,), partial.open("wb") as stream:
            _FORMATS[output.suffix.lower()].write(pieces, stream)
