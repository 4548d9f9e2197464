"""Where `annotate` puts its results."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import typer

from ..reports.viewer import PageWriter
from ..streaming.docbins import DocBinWriter
from ..streaming.views import View, as_docbin, as_jsonl, as_sheets, as_trees
from .errors import echo, fail
from .output import replacing

STANDARD_OUTPUT = Path("-")
_VIEWS: dict[str, View] = {".jsonl": as_jsonl, ".spacy": as_docbin, ".html": as_sheets}


def choose_view(output: Path | None) -> View:
    if output is None:
        return as_trees
    if output != STANDARD_OUTPUT and output.suffix not in _VIEWS:
        fail(f"{output}: the output must end in .jsonl, .spacy or .html. Rename it.")
    return _VIEWS.get(output.suffix, as_jsonl)


@contextmanager
def open_writer(output: Path | None) -> Iterator[Callable[[Any], object]]:
    if output is None:
        yield echo
    elif output == STANDARD_OUTPUT:
        yield lambda data: typer.echo(data, nl=False)
    else:
        with replacing([output]) as (partial,), partial.open("wb") as stream:
            if output.suffix == ".jsonl":
                yield stream.write
            else:
                with DocBinWriter() if output.suffix == ".spacy" else PageWriter() as writer:
                    yield writer.add
                    writer.write(stream)


@contextmanager
def ending_cleanly() -> Iterator[None]:
    """A request to terminate unwinds the stack, as Ctrl-C does, so the partial file is removed."""
    is_main = threading.current_thread() is threading.main_thread()
    earlier = signal.signal(signal.SIGTERM, lambda *_: sys.exit(143)) if is_main else None
    try:
        yield
    except BrokenExecutor:
        fail("A worker process died, perhaps for lack of memory. Lower --n-process.")
    except OverflowError as error:
        fail(f"The output is too large: {error}. Write .jsonl, or divide the input.")
    finally:
        if earlier is not None:
            signal.signal(signal.SIGTERM, earlier)
