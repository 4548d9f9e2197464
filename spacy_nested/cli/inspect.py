"""The `inspect` command."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Literal

import typer
from spacy.language import Language
from spacy.tokens import Doc
from wasabi import table

from ..formats.readers.docbin import load_docs
from ..formats.record import FormatError
from ..formats.sources import File
from ..inspection.ceilings import measure_ceilings
from ..inspection.comparison import compare
from ..inspection.corpus import Corpus, Document, Finding
from ..inspection.figures import describe
from ..inspection.problems import find_problems
from .errors import echo, fail
from .options import Lang, Tokenizer, blank_pipeline


def inspect(
    path: Annotated[Path, typer.Argument(metavar="CORPUS", help="A .spacy file, or a folder.")],
    other: Annotated[
        Path | None, typer.Argument(help="A dev or test corpus to compare it with.")
    ] = None,
    lang: Lang = "en",
    tokenizer: Tokenizer = None,
    spans_key: Annotated[str, typer.Option(help="The key of the gold in doc.spans.")] = "nested",
) -> None:
    """Describe a corpus of nested mentions, and find what would hurt training."""
    nlp = blank_pipeline(lang, tokenizer)
    corpus = _load(path, nlp, spans_key)
    second = None if other is None else _load(other, nlp, spans_key)

    n_mentions = sum(1 for _ in corpus.mentions())
    n_tokens = sum(len(document.doc) for document in corpus.documents)
    echo(f"{path}: {len(corpus.documents)} documents, {n_tokens} tokens, {n_mentions} mentions")
    for name, rows in describe(corpus).items():
        cells = [
            (r.name, r.n_mentions, f"{r.n_mentions / n_mentions:.1%}", r.example) for r in rows
        ]
        _print_table((name, "mentions", "share", "example"), cells, ("l", "r", "r", "l"))
    ceilings = measure_ceilings(corpus, nlp, spans_key)
    recalls = [(factory, f"{recall:.2%}") for factory, recall in ceilings.recall.items()]
    _print_table(("algorithm", "recall ceiling"), recalls, ("l", "r"))
    _print_findings(
        [*find_problems(corpus), *ceilings.findings, *(compare(corpus, second) if second else ())]
    )


def _load(path: Path, nlp: Language, spans_key: str) -> Corpus:
    docs: list[Doc] = []
    try:
        for file in sorted(path.rglob("*.spacy")) if path.is_dir() else [path]:
            docs += load_docs(File(file, str(file)), nlp.vocab)
    except FormatError as error:
        fail(str(error))
    if not docs:
        fail(f"{path} holds no document. Make a corpus with `spacy nested convert`.")
    if not any(doc.spans.get(spans_key) for doc in docs):
        keys = sorted({key for doc in docs for key, group in doc.spans.items() if group})
        if keys:
            fix = f"Its mentions are under {keys}: pass one as --spans-key."
        elif any(doc.ents for doc in docs):
            fix = "Its mentions are in doc.ents: move them with `spacy nested convert`."
        else:
            fix = "Annotate it first."
        fail(f"{path} has no mention in doc.spans[{spans_key!r}]. {fix}")
    documents = [
        Document(doc, str(doc.user_data.get("id", number)), spans_key)
        for number, doc in enumerate(docs, start=1)
    ]
    return Corpus(str(path), documents)


def _print_table(
    header: tuple[str, ...], rows: Iterable[tuple], aligns: Sequence[Literal["l", "r"]]
) -> None:
    text = table(list(rows), header=header, divider=True, aligns=aligns, max_col=100)
    echo("\n".join(line.rstrip() for line in text.splitlines()))


def _print_findings(findings: list[Finding]) -> None:
    for finding in findings:
        echo(f"\n! {finding.summary}.\n  Example: {finding.example}.\n  {finding.advice}")
    if not findings:
        echo("\nNo problems found.")
