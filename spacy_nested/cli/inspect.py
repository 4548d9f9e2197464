"""Defines the `inspect` command, which describes a corpus and its problems."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ..analysis.documents import make_documents
from ..analysis.inspection import compare_corpora, describe, find_problems, measure_ceilings
from ..analysis.partial_annotation import find_partial_annotation
from ..reports.tables import draw_table
from .convert import SkipInvalid
from .errors import echo
from .gold import CorpusPath, load_gold
from .options import Lang, SpansKey, Tokenizer, blank_pipeline


def inspect(
    path: CorpusPath,
    other: Annotated[
        Path | None, typer.Argument(help="A dev or test corpus to compare it with.")
    ] = None,
    lang: Lang = "en",
    tokenizer: Tokenizer = None,
    skip_invalid: SkipInvalid = False,
    spans_key: SpansKey = "nested",
) -> None:
    """Describe a corpus of nested mentions, and find what would hurt training."""
    nlp = blank_pipeline(lang, tokenizer)
    load = partial(load_gold, nlp=nlp, spans_key=spans_key, skip_invalid=skip_invalid)
    docs = load(path)
    corpus = make_documents(docs, spans_key)
    second = make_documents(load(other), spans_key) if other else None

    total = sum(len(document.gold) for document in corpus)
    echo(f"{path}: documents: {len(docs)}, tokens: {sum(map(len, docs))}, mentions: {total}")
    for name, groups in describe(corpus).items():
        rows = [(k, len(v), f"{len(v) / total:.1%}", v[0].quoted) for k, v in groups.items()]
        echo(draw_table((name, "mentions", "share", "example"), rows, "lrrl"))
    ceilings, losses = measure_ceilings(corpus, nlp, spans_key)
    recalls = [(factory, f"{recall:.2%}") for factory, recall in ceilings.items()]
    echo(draw_table(("algorithm", "recall ceiling"), recalls, "lr"))
    problems = [*find_partial_annotation(docs, spans_key), *find_problems(corpus), *losses]
    problems += compare_corpora(corpus, second, (str(path), str(other))) if second else ()
    echo("\n".join(f"\n! {problem}" for problem in problems) or "\nNo problems found.")
