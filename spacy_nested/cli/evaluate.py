"""The `evaluate` command."""

import json
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from ..annotations.corpus import make_example
from ..evaluation.report import evaluate_pipeline
from ..reports.evaluation import render_report
from ..reports.tables import make_tables, summarize
from ..reports.terminal import draw_table
from ..streaming.annotator import load_pipeline
from .errors import echo, fail
from .gold import CorpusPath, load_gold
from .options import GpuId, SpansKey, choose_device
from .output import check_outputs, replacing

_N_WORST = 20


def evaluate(
    pipeline: Annotated[str, typer.Argument(help="A pipeline's name or folder, or starter.")],
    path: CorpusPath,
    output: Annotated[
        Path | None, Option("--output", "-o", help="A .json or .html report to write as well.")
    ] = None,
    gold_tokens: Annotated[
        bool, Option("--gold-tokens", help="Use the corpus's tokens, sentences and POS.")
    ] = False,
    spans_key: SpansKey = "nested",
    gpu_id: GpuId = -1,
) -> None:
    """Score a pipeline's mentions against a corpus, and show where it goes wrong."""
    if output is not None and output.suffix not in (".json", ".html"):
        fail(f"{output}: the report must end in .json or .html. Rename it.")
    is_page = output is not None and output.suffix == ".html"
    check_outputs([output] if output else [], [path, Path(pipeline)])
    choose_device(gpu_id)
    try:
        nlp = load_pipeline(pipeline)
        docs = load_gold(path, nlp, spans_key)
        # The corpus is in memory already, so no text of it is too long.
        nlp.max_length = max(nlp.max_length, *(len(doc.text) for doc in docs))
        examples = [make_example(nlp, doc, as_given=gold_tokens) for doc in docs]
        report = evaluate_pipeline(nlp, examples, spans_key, n_worst=_N_WORST if is_page else 0)
    except ValueError as error:
        fail(str(error))
    for line in summarize(report):
        echo(line)
    for table in make_tables(report):
        echo(draw_table(table.header, table.rows, table.aligns))
    if output is not None:
        title = f"{pipeline} on {path}" + ", with gold tokens" * gold_tokens
        text = render_report(report, title) if is_page else json.dumps(report, indent=2) + "\n"
        with replacing([output]) as (partial,):
            partial.write_text(text, encoding="utf-8", errors="backslashreplace")
