"""Reads annotated data for a command, in any format that `convert` reads."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from spacy.language import Language
from spacy.tokens import Doc

from ..io.errors import FormatError
from ..io.formats.options import ReadOptions
from ..io.formats.reading import read_docs
from ..training.progress import show_progress
from .errors import echo, fail

CorpusPath = Annotated[
    Path,
    typer.Argument(metavar="CORPUS", help="An annotated file, folder or archive, in any format."),
]
_OTHER_OPTION = re.compile(r" --(?!skip-invalid)[a-z][a-z-]*")
_CONVERT_FIRST = "is an option of `spacy nested convert`: convert first, and give its output."


def load_gold(
    paths: Path | Sequence[Path],
    nlp: Language,
    spans_key: str = "nested",
    *,
    skip_invalid: bool = False,
) -> list[Doc]:
    """Read all the Docs, with their mentions under the key, or stop if there is no mention."""
    paths = [paths] if isinstance(paths, Path) else paths
    corpora = load_corpora(paths, nlp, spans_key, skip_invalid=skip_invalid)
    return [doc for docs in corpora.values() for doc in docs]


def load_corpora(
    paths: Sequence[Path], nlp: Language, spans_key: str, *, skip_invalid: bool
) -> dict[Path, list[Doc]]:
    """Do what `load_gold` does, but give the Docs of each path.

    Whatever was dropped or changed on the way is reported on standard error.
    """
    options = ReadOptions(skip_invalid=skip_invalid)
    try:
        with show_progress(partial(echo, err=True), unit="Document", total=None) as counter:
            docs, summary = read_docs(
                paths, nlp, spans_key=spans_key, options=options, advance=counter.update
            )
    except FormatError as error:
        option = _OTHER_OPTION.search(str(error))
        fail(f"{error}{option[0]} {_CONVERT_FIRST}" if option else str(error))
    lines = list(summary.lines())
    if len(lines) > 1:
        echo("\n".join(lines), err=True)
        if any(map(_OTHER_OPTION.search, lines)):
            echo("The options named above belong to `spacy nested convert`.", err=True)
    if not any(doc.spans.get(spans_key) for doc in docs):
        fail(f"{', '.join(map(str, paths))}: there is no mention in the data. Annotate it first.")
    corpora: dict[Path, list[Doc]] = {path: [] for path in paths}
    longest_first = sorted(paths, key=lambda path: -len(str(path)))
    for doc, place in zip(docs, summary.places, strict=True):
        corpora[next((p for p in longest_first if place.startswith(str(p))), paths[0])].append(doc)
    return corpora
