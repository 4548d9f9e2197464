"""Trains a student on a file of a teacher's labels."""

import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.training import Example
from spacy.util import resolve_dot_names
from thinc.api import Config

from ...io.corpus_reader import escape_path
from ..fine_tuning import Source
from ..presets import complete_config, make_config, override
from ..progress import Log
from ..run import run_config
from .corpus import STUDENT_CORPUS
from .passages import Passage, read_passages

_BATCH_WORDS = 1500
# Unless the steps are given, the student reads the teacher's passages about this many times.
_N_EPOCHS = 7
_MIN_STEPS = 300
_CHARACTERS_PER_TOKEN = 5
_PASSAGES_PER_CLASS = 5
_SETTINGS = {
    "training.dropout": 0.05,
    "training.max_epochs": -1,
    "training.batcher.size": _BATCH_WORDS,
    "training.optimizer.L2": 0.02,
}
# The noise that the preset fast adds against overfitting a small corpus hurts on this much text.
_FROM_SCRATCH = {
    "component.temperature": 1.0,
    "component.model.swap_rate": 0.0,
    "component.model.tok2vec.vector_dropout": 0.0,
    "component.model.encoder.dropout": 0.05,
    "training.optimizer.learn_rate.initial_rate": 0.005,
}


def configure_student(
    labels: Path,
    *,
    dev: Path,
    gold: Path | None,
    algorithm: str,
    nlp_settings: Mapping[str, Any],
    vectors: str | None,
    overrides: Mapping[str, Any],
    source: Source | None = None,
    n_characters: int | None = None,
) -> Config:
    """Make a student's config.

    nlp_settings: The language and tokenizer of the teacher.
    source: The pipeline to start from. It decides the model, in place of three other arguments.
    n_characters: The length of the passages in all, if the file does not hold them yet.
    """
    settings: dict[str, Any] = dict(_SETTINGS)
    if source:
        config = source.make_config()
    else:
        config = make_config(algorithm, "fast", lang=nlp_settings["lang"])
        config["nlp"]["tokenizer"], config["paths"]["vectors"] = nlp_settings["tokenizer"], vectors
        section = f"components.{algorithm}."
        settings |= {key.replace("component.", section): x for key, x in _FROM_SCRATCH.items()}
    config["paths"].update(dev=escape_path(dev), train=gold and escape_path(gold))
    reader = {"@readers": STUDENT_CORPUS, "labels": escape_path(labels), "gold": "${paths.train}"}
    config["corpora"]["train"] = reader
    n_characters = n_characters or sum(len(passage.text) for passage in read_passages(labels))
    n_tokens = n_characters / _CHARACTERS_PER_TOKEN
    planned_steps = max(100 * round(_N_EPOCHS * n_tokens / _BATCH_WORDS / 100), _MIN_STEPS)
    max_steps = overrides.get("training.max_steps", planned_steps)
    settings["training.max_steps"] = max_steps
    settings["training.eval_frequency"] = max(max_steps // 5, 1)
    settings["training.optimizer.learn_rate.warmup_steps"] = min(100, max_steps // 5)
    config = override(override(config, settings), overrides)
    return complete_config(config)


def train_student(
    config: Config,
    output: Path,
    *,
    meta: Mapping[str, Any],
    source: Source | None = None,
    resume: bool = False,
    gpu_id: int = -1,
    log: Log = print,
) -> Path:
    """Train by a config of `configure_student`, and return the path of `model-best`."""

    def prepare(nlp: Language) -> None:
        (corpus,) = resolve_dot_names(config.interpolate(), ["corpora.train"])
        if source:
            _adapt(source, corpus.read_once(nlp), meta)
        else:
            nlp.meta.update(meta)
            _learn_vocabulary(nlp, corpus.read_once(nlp))

    options: dict[str, Any] = {"resume": resume, "gpu_id": gpu_id, "log": log}
    with warnings.catch_warnings(record=True) as caught:
        best = run_config(
            config, output, nlp=source.nlp if source else None, prepare=prepare, **options
        )
    # The count of unlearnable mentions grows as the corpus streams, so only the last is shown.
    counts = [w for w in caught if "cannot be learned" in str(w.message)]
    for warning in [w for w in caught if w not in counts] + counts[-1:]:
        warnings.warn(warning.message, stacklevel=1)
    return best


def _adapt(source: Source, passages: Iterable[Passage], credit: Mapping[str, Any]) -> None:
    """Give the source the labels of the student's corpus alone, and the teacher's credit too."""
    labels = {mark.label for passage in passages for mark in passage.marks}
    source.adopt_labels(labels, lambda _: None, keeps_others=False)
    source.pass_on_credit()
    meta = source.nlp.meta
    meta["sources"] += [
        entry for entry in credit.get("sources", ()) if entry not in meta["sources"]
    ]
    licences = dict.fromkeys(filter(None, (meta["license"], credit.get("license"))))
    meta["license"] = " AND ".join(licences)


def _learn_vocabulary(nlp: Language, passages: Iterable[Passage]) -> None:
    """Rebuild the network for all the words, labels and subtypes of the student's corpus.

    spaCy shows it only the start of the stream. Each text counts once towards the word table,
    however often it is read, so that a rare word gets no entry.
    """
    pipe: Any = nlp.pipeline[-1][1]
    texts: dict[str, None] = {}
    by_class: dict[tuple[str, str | None], list[Passage]] = {}
    for passage in passages:
        texts[passage.text] = None
        for mark in passage.marks:
            # Some mentions do not fit the tokens, so a few passages stand for each class.
            some = by_class.setdefault((mark.label, mark.subtype), [])
            if len(some) < _PASSAGES_PER_CLASS:
                some.append(passage)
    docs = [passage.to_doc(nlp) for some in by_class.values() for passage in some]
    pipe.initialize(lambda: (Example(doc, doc) for doc in docs))
    pipe.model.initialize(X=map(nlp.make_doc, texts))
