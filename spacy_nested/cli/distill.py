"""The `distill` command."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from spacy.tokens import Doc
from spacy.vocab import Vocab
from typer import Option

from ..annotate.texts import TextReader, find_files
from ..io.errors import FormatError
from ..io.sources import Sources
from ..pretrained.loading import load_pipeline
from ..reports.tables import draw_table
from ..training.distillation.run import distill as distill_pipeline
from ..training.presets import make_config
from .errors import echo, fail, reporting_problems
from .gold import load_gold
from .options import Encoding, GpuId, check_encoding, choose_device
from .overrides import (
    Algorithm,
    Vectors,
    offering_to_resume,
    require_outside_data,
    split_overrides,
)


def distill(
    teacher: Annotated[str, typer.Argument(help="A bundled name, a package or a folder.")],
    texts: Annotated[list[str], typer.Argument(help="Raw texts, in any form that annotate reads.")],
    output: Annotated[Path, Option("--output", "-o", help="The folder of the run.")],
    gold: Annotated[list[Path] | None, Option(help="Annotated data to learn from too.")] = None,
    dev: Annotated[
        list[Path] | None, Option(help="Annotated data to score on, instead of teacher labels.")
    ] = None,
    algorithm: Algorithm = None,
    vectors: Vectors = None,
    lines: Annotated[bool, Option("--lines", help="Each line of plain text is a text.")] = False,
    text_field: Annotated[
        str | None, Option(help="The JSON key or table column that holds the text, if not text.")
    ] = None,
    encoding: Encoding = None,
    gpu_id: GpuId = -1,
    resume: Annotated[bool, Option("--resume", help="Continue an interrupted run.")] = False,
) -> None:
    """Label raw texts with a slow pipeline, and train a fast one on its labels.

    Any setting of the student's config may follow, as in --training.max_steps 500.
    """
    names, overrides = split_overrides(texts)
    paths = [Path(name) for name in names]
    data = [*paths, *(gold or ()), *(dev or ())]
    for path in data:
        if not path.exists():
            fail(f"{path} does not exist. Check the path.")
    require_outside_data(output, data)
    check_encoding(encoding)
    choose_device(gpu_id)
    algorithm = algorithm or "anchor_region"
    with reporting_problems(), Sources(encoding) as sources:
        make_config(algorithm)  # A wrong name should not come to light only after the labelling.
        gold_docs, dev_docs = _load_gold_and_dev(teacher, gold, dev)
        reader = TextReader(vocab=Vocab(), by_line=lines, text_field=text_field)
        with offering_to_resume():
            figures = distill_pipeline(
                teacher,
                _read_texts(reader, sources, paths),
                output,
                gold=gold_docs,
                dev=dev_docs,
                algorithm=algorithm,
                vectors=vectors,
                overrides=overrides,
                resume=resume,
                gpu_id=gpu_id,
                log=echo,
            )
    rows = [
        (role, *(f"{100 * row[key]:.1f}" for key in "prf"), f"{row['words_per_second']:,.0f}")
        for role, row in figures.items()
    ]
    echo(draw_table(("on dev", "precision", "recall", "F1", "words a second"), rows, "lrrrr"))
    echo(f"The pipeline is {output / 'model-best'}.")


def _load_gold_and_dev(
    teacher: str, gold: list[Path] | None, dev: list[Path] | None
) -> tuple[list[Doc], list[Doc]]:
    """Read the annotated data with the teacher's tokenizer. Without any, no teacher is loaded."""
    if not (gold or dev):
        return [], []
    nlp = load_pipeline(teacher)
    return load_gold(gold, nlp) if gold else [], load_gold(dev, nlp) if dev else []


def _read_texts(reader: TextReader, sources: Sources, paths: list[Path]) -> Iterator[str]:
    for item in reader.read(find_files(sources, paths)):
        if isinstance(item, FormatError):
            raise item
        yield item.text
    for note, count in (+reader.notes).items():
        echo(f"{note}: {count:,}", err=True)
