"""The `annotate` command."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
from tqdm import tqdm
from typer import Option

from ..streaming.annotator import Annotator, PipelineError, Result
from ..streaming.inputs import STANDARD_INPUT, Reader
from ..streaming.items import MAX_LENGTH, Failure, Item, make_batches, too_long
from ..streaming.texts import TextReader
from ..streaming.workers import annotate_in_processes
from .errors import echo, fail
from .options import Encoding, GpuId, check_encoding, choose_device
from .output import check_outputs
from .writers import choose_view, ending_cleanly, open_writer


def annotate(
    inputs: Annotated[
        list[Path] | None,
        typer.Argument(help="Text, JSONL or .spacy files, folders, or - for standard input."),
    ] = None,
    text: Annotated[str | None, Option(help="A text to annotate, instead of inputs.")] = None,
    model: Annotated[
        str | None, Option(help="A pipeline's name or folder. Without it, the English starter.")
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="A .jsonl, .spacy or .html file; - is JSONL. Else, a tree."),
    ] = None,
    lines: Annotated[bool, Option("--lines", help="Each line of plain text is a record.")] = False,
    max_length: Annotated[int, Option(min=1, help="The longest text, in characters.")] = MAX_LENGTH,
    n_process: Annotated[int, Option(min=1, help="The number of processes.")] = 1,
    gpu_id: GpuId = -1,
    encoding: Encoding = None,
) -> None:
    """Find the nested mentions in texts, and print them as trees or write them to a file."""
    paths = _check_inputs(inputs or [], text)
    view = choose_view(output)
    check_outputs([output] if output else [], paths)
    check_encoding(encoding)
    if gpu_id >= 0 and n_process > 1:
        fail("A GPU is used from one process. Leave out --n-process or --gpu-id.")
    choose_device(gpu_id)
    try:
        annotator = Annotator(model, max_length=max_length)
    except PipelineError as error:
        fail(str(error))

    nlp = annotator.nlp
    texts = TextReader(encoding=encoding, max_length=max_length, by_line=lines)
    reader = Reader(vocab=nlp.vocab, texts=texts, exclude=output.resolve() if output else None)
    items = reader.read(paths) if text is None else [_given(text, max_length)]
    batches = make_batches(_count_replaced(items, annotator.keys, texts.notes) if output else items)
    results: Iterable[Result] = (annotator(batch, view) for batch in batches)
    if n_process > 1:
        results = annotate_in_processes(
            batches, view, model=model, max_length=max_length, n_process=n_process
        )
    with ending_cleanly(), open_writer(output) as write:
        totals = _drain(results, write, show_progress=output is not None)
        if not totals["texts"] and totals["failures"]:
            fail("No text could be annotated, so nothing was written.")
    if output is not None or not totals["texts"]:
        sizes = (f"{noun}: {totals[noun]}" for noun in ("texts", "mentions"))
        echo(f"Annotated {', '.join(sizes)}.", err=True)
    for note, count in (+texts.notes).items():
        echo(f"  {note}: {count}", err=True)
    if totals["failures"]:
        fail(f"Records or files left out, as reported above: {totals['failures']}")


def _check_inputs(paths: list[Path], text: str | None) -> list[Path]:
    if paths and text is not None:
        fail("Give inputs or --text, not both.")
    if not paths and text is None and sys.stdin.isatty():
        fail('Give files or folders to annotate, or --text "Some text."')
    for path in paths:
        if path != STANDARD_INPUT and not path.exists():
            fail(f"{str(path)[:80]} does not exist. Check the path, or pass a text with --text.")
    return paths or [STANDARD_INPUT]


def _given(text: str, max_length: int) -> Item | Failure:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        fail(f"--text is not valid Unicode at character {error.start}. Pass it as UTF-8.")
    return too_long("--text", max_length) if len(text) > max_length else Item("--text", text, {})


def _count_replaced(
    items: Iterable[Item | Failure], keys: list[str], notes: Counter[str]
) -> Iterator[Item | Failure]:
    for item in items:
        if isinstance(item, Item):
            groups = getattr(item.doc, "spans", {})
            if item.fields.get("spans") or any(groups.get(key) for key in keys):
                notes["records came with spans, which the output has replaced"] += 1
        yield item


def _drain(
    results: Iterable[Result], write: Callable[[Any], object], *, show_progress: bool
) -> Counter[str]:
    totals: Counter[str] = Counter()
    with tqdm(unit=" texts", leave=False, disable=None if show_progress else True) as bar:
        for pieces, failures, n_annotated, n_mentions in results:
            for piece in pieces:
                write(piece)
            for _, failure in sorted(failures.items()):
                bar.clear()
                echo(failure.message, err=True)
            totals.update(texts=n_annotated, mentions=n_mentions, failures=len(failures))
            bar.update(n_annotated)
    return totals
