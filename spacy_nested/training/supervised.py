"""Trains or fine-tunes a pipeline on annotated Docs, which is the work of `nested train`."""

import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from spacy.tokens import Doc

from .data import checksum_gold, copy_annotated, count_annotated_tokens, hold_out, write_docs
from .fine_tuning import Source
from .presets import (
    complete_config,
    configure,
    drop_missing_inputs,
    list_settings,
    override,
    plan_steps,
)
from .progress import Log
from .run import RunFolder, run_config


def train_pipeline(
    train_docs: Sequence[Doc],
    dev_docs: Sequence[Doc] | None,
    output: Path,
    *,
    source: str | None = None,
    algorithm: str = "anchor_region",
    preset: str = "fast",
    lang: str | None = None,
    vectors: str | None = None,
    tokenizer: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    spans_key: str = "nested",
    resume: bool = False,
    gpu_id: int = -1,
    log: Log = print,
) -> Path:
    """Train in the folder `output`, and return the path of `model-best`. The Docs are not changed.

    dev_docs: The Docs on which the checkpoint and the threshold are chosen. Without any, a tenth
        of the training data is held out.
    source: The name or folder of a pipeline to fine-tune. It then decides the model, in place of
        the five arguments that follow.
    preset: A preset's name, or a config file. Only a preset's steps follow the size of the data.
    overrides: Settings of the config, such as `{"training.max_steps": 500}`.
    spans_key: The key of the gold mentions in the Docs.
    """
    folder, overrides = RunFolder(Path(output)), dict(overrides or {})
    start = None
    if source is None:
        config = configure(algorithm, preset, lang=lang, vectors=vectors, tokenizer=tokenizer)
    else:
        of_model = [key for key in overrides if key.startswith("components.")]
        start = Source(source, {key: overrides.pop(key) for key in of_model})
        config, preset = start.make_config(), start.preset
    last = override(config, overrides)["components"][config["nlp"]["pipeline"][-1]]
    key = start.pipe.key if start else last.get("spans_key", "nested")

    train, dev = _divide(train_docs, dev_docs, spans_key, key, log)
    drop_missing_inputs(config, [*train, *dev])
    paths = {part: folder.data / f"{part}.spacy" for part in ("train", "dev")}
    config["paths"].update({part: path.as_posix() for part, path in paths.items()})
    if not preset.endswith(".cfg"):
        n_tokens = sum(count_annotated_tokens(doc, key) for doc in train)
        max_steps = overrides.get("training.max_steps")
        config = override(config, plan_steps(config, preset, n_tokens, max_steps=max_steps))
    config = complete_config(override(config, overrides))

    record = {"data": checksum_gold(train, key), "dev data": checksum_gold(dev, key)}
    with folder.claim(record | list_settings(config), resume=resume) as has_checkpoint:
        if not has_checkpoint:
            if start:
                start.fill_in(train, log)
                start.adopt_labels([*train, *dev], log)
                start.pass_on_credit()
            write_docs(train, paths["train"])
            write_docs(dev, paths["dev"])
        return run_config(config, folder.path, nlp=start and start.nlp, gpu_id=gpu_id, log=log)


def _divide(
    train_docs: Sequence[Doc], dev_docs: Sequence[Doc] | None, spans_key: str, key: str, log: Log
) -> tuple[list[Doc], list[Doc]]:
    """Copy the annotated Docs with their gold under `key`, holding some out if dev is not given."""
    train, dev = (copy_annotated(docs, spans_key, key) for docs in (train_docs, dev_docs or ()))
    if n_skipped := len(train_docs) + len(dev_docs or ()) - len(train) - len(dev):
        log(f"Documents left out, because they are empty or not annotated: {n_skipped:,}")
    for name, docs in [("training", train), *([("dev", dev)] if dev_docs else [])]:
        if not any(doc.spans[key] for doc in docs):
            raise ValueError(f"The {name} data has no mention in doc.spans[{spans_key!r}].")
    if not dev_docs:
        train, dev = hold_out(train, key)
    elif n_shared := len({doc.text for doc in train} & {doc.text for doc in dev}):
        warnings.warn(
            f"Dev texts that are also in the training data: {n_shared:,}. They inflate the scores.",
            stacklevel=1,
        )
    for name, docs in (("Train", train), ("Dev" if dev_docs else "Dev, held out", dev)):
        n_mentions = sum(len(doc.spans[key]) for doc in docs)
        log(f"{name}: texts {len(docs):,}, tokens {sum(map(len, docs)):,}, mentions {n_mentions:,}")
    return train, dev
