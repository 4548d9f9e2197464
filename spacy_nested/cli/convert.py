"""The `convert` command."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import spacy
import typer
from spacy.tokens import DocBin

from ..formats.brat import read_brat
from ..formats.docs import make_doc
from ..formats.record import FormatError
from ..formats.sources import find_brat_files, select_listed
from .errors import fail

SPANS_KEY = "nested"


def convert(
    inputs: Annotated[list[Path], typer.Argument(help="brat .ann files, or folders of them.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The .spacy file to write.")],
    lang: Annotated[str, typer.Option(help="The language whose tokenizer is used.")] = "en",
    ids: Annotated[
        Path | None, typer.Option(help="Convert only the documents named in this file, one a line.")
    ] = None,
    pretokenized: Annotated[
        bool,
        typer.Option(
            "--pretokenized", help="The text has spaces between tokens, a sentence a line."
        ),
    ] = False,
) -> None:
    """Convert brat annotations to a DocBin, with the mentions in the span group "nested"."""
    if output.suffix != ".spacy":
        fail(f"{output}: spaCy reads only corpora that end in .spacy. Rename the output.")
    try:
        nlp = spacy.blank(lang)
    except ImportError as error:
        fail(f"--lang {lang}: {error}")
    docs = DocBin(store_user_data=True)
    changes: Counter[str] = Counter()
    n_read = n_written = 0
    try:
        files = find_brat_files(inputs)
        for file in files if ids is None else select_listed(files, ids):
            record = read_brat(file)
            doc, changed = make_doc(nlp, record, spans_key=SPANS_KEY, pretokenized=pretokenized)
            docs.add(doc)
            changes += changed
            n_read += len(record.spans)
            n_written += len(doc.spans[SPANS_KEY])
    except FormatError as error:
        fail(str(error))
    _save(docs, output)
    typer.echo(f"Read {n_read} mentions. Wrote {n_written} in {len(docs)} documents to {output}.")
    for cause, count in changes.most_common():
        typer.echo(f"  {count} {cause}")


def _save(docs: DocBin, output: Path) -> None:
    """An existing output is replaced only by a whole new one."""
    partial = output.with_name(f".{output.name}.partial")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        try:
            docs.to_disk(partial)
            partial.replace(output)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        fail(f"Cannot write {output}: {error.strerror}. Choose another place with -o.")
