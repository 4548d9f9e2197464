"""Reads an annotated corpus for a command."""

from pathlib import Path
from typing import Annotated

import typer
from spacy.language import Language
from spacy.tokens import Doc

from ..inputs.docbins import load_docs
from ..inputs.errors import FormatError
from ..inputs.sources import Sources
from .errors import fail

CorpusPath = Annotated[Path, typer.Argument(metavar="CORPUS", help="A .spacy file, or a folder.")]


def load_gold(path: Path, nlp: Language, spans_key: str) -> list[Doc]:
    """All its Docs, at least one of which has a mention under the key."""
    docs: list[Doc] = []
    try:
        with Sources() as sources:
            for file in sources.add(path):
                if file.named or file.suffix == ".spacy":
                    docs += load_docs(file, nlp.vocab)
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
    return docs
