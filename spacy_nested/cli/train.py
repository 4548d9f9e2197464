"""Defines the `train` command, which trains or fine-tunes a pipeline."""

from pathlib import Path
from typing import Annotated

import typer
from spacy.tokens import Doc
from spacy.util import load_model_from_config
from typer import Option

from ..analysis.partial_annotation import find_partial_annotation
from ..pretrained.loading import load_pipeline
from ..training.presets import configure, override
from ..training.supervised import train_pipeline
from .errors import echo, fail
from .gold import load_gold
from .options import GpuId, SpansKey, Tokenizer, blank_pipeline, choose_device
from .overrides import (
    Algorithm,
    Language,
    Preset,
    Vectors,
    offering_to_resume,
    require_outside_data,
    split_overrides,
)


def train(
    data: Annotated[list[str], typer.Argument(help="Anything that `convert` reads.")],
    output: Annotated[Path, Option("--output", "-o", help="The folder of the run.")],
    dev: Annotated[
        list[Path] | None, Option(help="Data to score on. Without it, a tenth is held out.")
    ] = None,
    source: Annotated[
        str | None,
        Option("--from", help="A pipeline to fine-tune: a bundled name, a package or a folder."),
    ] = None,
    algorithm: Algorithm = None,
    preset: Preset = None,
    lang: Language = None,
    vectors: Vectors = None,
    tokenizer: Tokenizer = None,
    annotated_labels: Annotated[
        str | None, Option(help="The only labels that were looked for, such as FAC,VEH.")
    ] = None,
    spans_key: SpansKey = "nested",
    gpu_id: GpuId = -1,
    resume: Annotated[bool, Option("--resume", help="Continue an interrupted run.")] = False,
) -> None:
    """Train a pipeline, or fine-tune one, and write it to OUTPUT/model-best with a report.

    Any setting of the config may follow, as in --training.max_steps 500.
    """
    names, overrides = split_overrides(data)
    paths = [Path(name) for name in names]
    if not paths:
        fail("There is no data to train on. Name a file, a folder or an archive.")
    require_outside_data(output, [*paths, *(dev or ())])
    lang = overrides.pop("nlp.lang", lang)
    model = {"algorithm": algorithm, "preset": preset, "vectors": vectors, "tokenizer": tokenizer}
    if source is not None and (given := [name for name, value in model.items() if value]):
        fail(f"With --from, the model is that of {source}. Leave out --{given[0]} or --from.")
    algorithm, preset = algorithm or "anchor_region", preset or "fast"
    choose_device(gpu_id)

    if source is None:
        blank_pipeline(lang or "en", tokenizer)
        config = override(configure(algorithm, preset, lang=lang, tokenizer=tokenizer), overrides)
        config["nlp"]["pipeline"] = []
        nlp = load_model_from_config(config)
    else:
        nlp = load_pipeline(source)
        if lang not in (None, nlp.lang):
            fail(f"{source} is a pipeline for {nlp.lang}. Leave out --lang or --from.")
    train_docs = load_gold(paths, nlp, spans_key)
    dev_docs = load_gold(dev, nlp, spans_key) if dev else None
    del nlp
    if annotated_labels is not None:
        _declare_labels([*train_docs, *(dev_docs or ())], spans_key, annotated_labels)
    for summary, example, advice in find_partial_annotation(train_docs, spans_key):
        echo(f"Warning: {summary}.\n  Example: {example}.\n  {advice}", err=True)
    with offering_to_resume():
        best = train_pipeline(
            train_docs,
            dev_docs,
            output,
            source=source,
            algorithm=algorithm,
            preset=preset,
            lang=lang,
            vectors=vectors,
            tokenizer=tokenizer,
            overrides=overrides,
            spans_key=spans_key,
            resume=resume,
            gpu_id=gpu_id,
            log=echo,
        )
    echo(f"The pipeline is {best}.")


def _declare_labels(docs: list[Doc], spans_key: str, option: str) -> None:
    """Mark the Docs that do not already say for which labels they are annotated."""
    labels = [label.strip() for label in option.split(",") if label.strip()]
    groups = [doc.spans[spans_key] for doc in docs if spans_key in doc.spans]
    found = sorted({span.label_ for group in groups for span in group})
    if not labels or not set(labels) <= set(found):
        fail(f"--annotated-labels is {option!r}. Choose from the data's: {','.join(found)}")
    for group in groups:
        group.attrs.setdefault("annotated_labels", labels)
