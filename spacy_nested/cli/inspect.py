"""Defines the `inspect` command, which describes a corpus and its problems."""

from pathlib import Path
from typing import Annotated

import typer
from spacy.language import Language

from ..analysis.inspection import (
    Corpus,
    Document,
    Finding,
    compare,
    describe,
    find_problems,
    measure_ceilings,
)
from ..analysis.partial_annotation import find_partial_annotation
from ..reports.tables import draw_table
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
    spans_key: SpansKey = "nested",
) -> None:
    """Describe a corpus of nested mentions, and find what would hurt training."""
    nlp = blank_pipeline(lang, tokenizer)
    corpus = _load(path, nlp, spans_key)
    second = None if other is None else _load(other, nlp, spans_key)

    n_mentions = sum(1 for _ in corpus.mentions())
    n_tokens = sum(len(document.doc) for document in corpus.documents)
    sizes = {"documents": len(corpus.documents), "tokens": n_tokens, "mentions": n_mentions}
    echo(f"{path}: " + ", ".join(f"{noun}: {n}" for noun, n in sizes.items()))
    for name, rows in describe(corpus).items():
        cells = [
            (r.name, r.n_mentions, f"{r.n_mentions / n_mentions:.1%}", r.example) for r in rows
        ]
        echo(draw_table((name, "mentions", "share", "example"), cells, "lrrl"))
    ceilings = measure_ceilings(corpus, nlp, spans_key)
    recalls = [(factory, f"{recall:.2%}") for factory, recall in ceilings.recall.items()]
    echo(draw_table(("algorithm", "recall ceiling"), recalls, "lr"))
    findings = find_partial_annotation([document.doc for document in corpus.documents], spans_key)
    findings += [*find_problems(corpus), *ceilings.findings]
    _print_findings([*findings, *compare(corpus, second)] if second else findings)


def _load(path: Path, nlp: Language, spans_key: str) -> Corpus:
    documents = [
        Document(doc, str(doc.user_data.get("id", number)), spans_key)
        for number, doc in enumerate(load_gold(path, nlp, spans_key), start=1)
    ]
    return Corpus(str(path), documents)


def _print_findings(findings: list[Finding]) -> None:
    for finding in findings:
        echo(f"\n! {finding.summary}.\n  Example: {finding.example}.\n  {finding.advice}")
    if not findings:
        echo("\nNo problems found.")
