"""Defines the `annotate` command, which finds the mentions in texts."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from ..annotate.annotator import Annotator, Task
from ..annotate.items import MAX_LENGTH, Item, check_length
from ..annotate.job import Run
from ..annotate.texts import TextReader, find_files
from ..annotate.writers import STANDARD_OUTPUT, choose_view
from ..io.errors import FormatError
from ..io.files import STANDARD_INPUT, File, Pipe
from ..io.output import check_outputs
from ..io.sources import Sources
from ..pretrained.loading import PipelineError
from ..spans.mentions import KINDS
from .errors import echo, fail
from .options import Encoding, GpuId, check_encoding, choose_device

_DEFAULT_NOTICE = (
    "Using the pipeline fiction, trained on old novels. For other text, try --model general or "
    "--model genia."
)


def annotate(
    inputs: Annotated[
        list[Path] | None,
        typer.Argument(help="Texts, JSONL, tables, pages, DocBins, folders; - is standard input."),
    ] = None,
    text: Annotated[str | None, Option(help="A text to annotate, instead of inputs.")] = None,
    model: Annotated[
        str | None, Option(help="general, genia, fiction (the default), or your pipeline.")
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="A .jsonl, .csv, .spacy or .html file; - prints JSONL."),
    ] = None,
    lines: Annotated[bool, Option("--lines", help="Each line of plain text is a record.")] = False,
    text_field: Annotated[
        str | None, Option(help="The JSON key or table column that holds the text, if not text.")
    ] = None,
    threshold: Annotated[
        float | None, Option(help="The lowest score to keep, instead of the pipeline's own.")
    ] = None,
    labels: Annotated[str | None, Option(help="The labels to keep, such as PER,ORG.")] = None,
    kinds: Annotated[str | None, Option(help=f"The kinds to keep, of {','.join(KINDS)}.")] = None,
    most_uncertain: Annotated[
        int | None,
        Option(min=1, metavar="N", help="Give only the N texts that the model is least sure of."),
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Skip the work that a stopped run had finished.")
    ] = False,
    max_length: Annotated[int, Option(min=1, help="The longest text, in characters.")] = MAX_LENGTH,
    n_process: Annotated[int, Option(min=1, help="The number of processes.")] = 1,
    gpu_id: GpuId = -1,
    encoding: Encoding = None,
) -> None:
    """Find the nested mentions in texts, and print them as trees or write them to a file."""
    paths = _check_inputs(inputs or [], text)
    task = Task(choose_view(output), threshold, _split(labels), _split(kinds))
    check_encoding(encoding)
    output_file = None if output == STANDARD_OUTPUT else output
    if resume and output_file is None:
        fail("--resume goes on with an output file. Name it with -o.")
    if gpu_id >= 0 and n_process > 1:
        fail("A GPU is used from one process. Leave out --n-process or --gpu-id.")
    choose_device(gpu_id)
    try:
        with Sources(encoding) as sources:
            found = list(find_files(sources, paths))
            files = [file for file in found if isinstance(file, File)]
            # The shell may have opened the output as standard input.
            read = [Path("/dev/stdin") if f.path == STANDARD_INPUT else f.path for f in files]
            check_outputs([output_file] if output_file else [], [*paths, *read])
            annotator = Annotator(model)
            _check_task(task, annotator)
            if model is None:
                echo(_DEFAULT_NOTICE, err=True)
            reader = TextReader(
                vocab=annotator.nlp.vocab,
                max_length=max_length,
                by_line=lines,
                text_field=text_field,
            )
            reader.notes["Links that were not followed"] = len(sources.skipped_links)
            given = [] if text is None else [check_length(Item("--text", text, {}), max_length)]
            Run(
                annotator=annotator,
                task=task,
                output=output,
                n_process=n_process,
                most_uncertain=most_uncertain,
                resume=resume,
                is_repeatable=resume or not any(isinstance(file, Pipe) for file in files),
                may_be_empty=all(file.named for file in files) and bool(files or given),
                notes=reader.notes,
            ).execute(given or reader.read(found))
    except (FormatError, PipelineError) as error:
        fail(str(error))


def _check_inputs(paths: list[Path], text: str | None) -> list[Path]:
    """Check the inputs, and return the paths to read. The default is standard input."""
    if text is not None:
        if paths:
            fail("Give inputs or --text, not both.")
        try:
            text.encode()
        except UnicodeEncodeError as error:
            fail(f"--text is not valid Unicode at character {error.start}. Pass it as UTF-8.")
        return []
    if not paths and sys.stdin.isatty():
        fail('Give files or folders to annotate, or --text "Some text."')
    for path in paths:
        if path != STANDARD_INPUT and not os.path.exists(path):
            fail(f"{str(path)[:80]} does not exist. Check the path, or pass a text with --text.")
    return paths or [STANDARD_INPUT]


def _split(option: str | None) -> list[str] | None:
    return None if option is None else [name.strip() for name in option.split(",")]


def _check_task(task: Task, annotator: Annotator) -> None:
    """Stop if the threshold, labels or kinds do not suit the pipeline."""
    if task.threshold is not None and not 0 <= task.threshold <= 1:
        fail(f"--threshold is {task.threshold}. Give a probability from 0 to 1.")
    if task.kinds and set(task.kinds) <= set(KINDS) and not annotator.has_kinds:
        fail(
            "This pipeline did not learn the kinds of mentions. Leave out --kinds, or use one that "
            "did, such as --model general."
        )
    for option, names, known in (
        ("--labels", task.labels, annotator.labels),
        ("--kinds", task.kinds, KINDS),
    ):
        for name in sorted(set(names or ()) - set(known)):
            fail(f"{option}: {name!r} is not known. Choose from {', '.join(known)}.")
