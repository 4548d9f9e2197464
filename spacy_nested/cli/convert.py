"""The `convert` command."""

from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from spacy.tokens import DocBin
from typer import Option

from ..formats.corpus import read_records
from ..formats.detect import FORMATS
from ..formats.docs import Discontinuous, DocOptions, Misaligned, make_doc
from ..formats.labels import LabelMap
from ..formats.record import ReadOptions, Record
from ..formats.splits import PARTS, parse_shares, split_by_document, split_genia
from ..formats.summary import Summary
from ..inputs.errors import FormatError
from ..inputs.sources import Sources
from .errors import echo, fail
from .options import Encoding, Lang, Tokenizer, blank_pipeline, check_encoding
from .output import check_outputs, replacing


class Ends(StrEnum):
    EXCLUSIVE = "exclusive"
    INCLUSIVE = "inclusive"


def convert(
    inputs: Annotated[list[Path], typer.Argument(help="Files, folders and archives.")],
    output: Annotated[
        Path, Option("--output", "-o", help="The .spacy file to write; with --split, a folder.")
    ],
    format_: Annotated[str, Option("--format", help=f"auto, {', '.join(FORMATS)}.")] = "auto",
    lang: Lang = "en",
    tokenizer: Tokenizer = None,
    split: Annotated[
        str | None, Option(help="Shares of train/dev/test, such as 80/10/10; or genia.")
    ] = None,
    ids: Annotated[
        Path | None, Option(help="Convert only the documents named in this file, one a line.")
    ] = None,
    labels: Annotated[
        str | None, Option(help="Labels to keep or rename, such as PER,LOC,GPE=LOC.")
    ] = None,
    discontinuous: Annotated[
        Discontinuous, Option(help="What becomes of a mention with gaps.")
    ] = Discontinuous.SPAN,
    misaligned: Annotated[
        Misaligned, Option(help="What happens where a mention ends inside a token.")
    ] = Misaligned.SPLIT,
    ends: Annotated[
        Ends | None, Option(help="Whether an end offset is part of the mention, if in doubt.")
    ] = None,
    heads: Annotated[bool, Option("--heads", help="ACE and ERE: heads, not extents.")] = False,
    layer: Annotated[
        str | None, Option(help="WebAnno: the layer. DocBin: the span key, or ents.")
    ] = None,
    pretokenized: Annotated[
        bool,
        Option("--pretokenized", help="The text has spaces between tokens, a sentence a line."),
    ] = False,
    encoding: Encoding = None,
) -> None:
    """Convert annotated text to a DocBin, with the mentions in the span group "nested"."""
    if split is None and output.suffix != ".spacy":
        fail(f"{output}: spaCy reads only corpora that end in .spacy. Rename the output.")
    if format_ not in ("auto", *FORMATS):
        fail(f"--format {format_} is not known. Choose from auto, {', '.join(FORMATS)}.")
    check_encoding(encoding)
    nlp = blank_pipeline(lang, tokenizer)
    inclusive_ends = None if ends is None else ends == Ends.INCLUSIVE
    outputs = _name_outputs(output, split)
    check_outputs(outputs, [*inputs, ids] if ids else inputs)
    summary = Summary(tokenizer=tokenizer)
    try:
        shares = None if split in (None, "genia") else parse_shares(split or "")
        options = DocOptions(
            labels=LabelMap() if labels is None else LabelMap.parse(labels),
            discontinuous=discontinuous,
            misaligned=misaligned,
            pretokenized=pretokenized,
        )
        with Sources(encoding) as sources:
            found = read_records(
                sources,
                inputs,
                format_=None if format_ == "auto" else format_,
                options=ReadOptions(
                    lang=lang, heads=heads, inclusive_ends=inclusive_ends, layer=layer
                ),
                ids=ids,
            )
            records = summary.read(found)
            parts: Iterable[Iterable[Record]] = [records]
            if split is not None:
                parts = split_by_document(records, shares) if shares else split_genia(records)
            bins = {}
            for path, part in zip(outputs, parts, strict=False):
                bins[path] = DocBin(store_user_data=True)
                for record in part:
                    bins[path].add(doc := make_doc(nlp, record, options))
                    summary.wrote(path, record, doc)
            summary.finish(sources, options.labels, report_skipped=ids is None)
    except FormatError as error:
        fail(str(error))
    with replacing(list(bins)) as partials:
        for partial, docs in zip(partials, bins.values(), strict=True):
            docs.to_disk(partial)
    for line in summary.lines():
        echo(line)


def _name_outputs(output: Path, split: str | None) -> list[Path]:
    if split is None:
        return [output]
    if output.suffix == ".spacy":
        return [output.with_suffix(f".{part}.spacy") for part in PARTS]
    return [output / f"{part}.spacy" for part in PARTS]
