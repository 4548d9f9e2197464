"""Trains a student on a file of a teacher's labels."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.training import Example
from spacy.util import resolve_dot_names
from thinc.api import Config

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
# The noise that the preset fast adds against overfitting a small corpus hurts on this much text.
_SETTINGS = {
    "component.temperature": 1.0,
    "component.model.swap_rate": 0.0,
    "component.model.tok2vec.vector_dropout": 0.0,
    "component.model.encoder.dropout": 0.05,
    "training.dropout": 0.05,
    "training.max_epochs": -1,
    "training.batcher.size": _BATCH_WORDS,
    "training.optimizer.L2": 0.02,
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
) -> Config:
    """Make a student's config. `nlp_settings` are the language and tokenizer of its teacher."""
    config = make_config(algorithm, "fast", lang=nlp_settings["lang"])
    config["nlp"]["tokenizer"] = nlp_settings["tokenizer"]
    config["paths"].update(dev=dev.as_posix(), train=gold and gold.as_posix(), vectors=vectors)
    reader = {"@readers": STUDENT_CORPUS, "labels": labels.as_posix(), "gold": "${paths.train}"}
    config["corpora"]["train"] = reader
    n_tokens = sum(len(passage.text) for passage in read_passages(labels)) / _CHARACTERS_PER_TOKEN
    planned_steps = max(100 * round(_N_EPOCHS * n_tokens / _BATCH_WORDS / 100), _MIN_STEPS)
    max_steps = overrides.get("training.max_steps", planned_steps)
    settings = {
        k.replace("component.", f"components.{algorithm}."): v for k, v in _SETTINGS.items()
    }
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
    resume: bool = False,
    gpu_id: int = -1,
    log: Log = print,
) -> Path:
    """Train by a config of `configure_student`, and return the path of `model-best`."""

    def prepare(nlp: Language) -> None:
        nlp.meta.update(meta)
        _learn_vocabulary(nlp, config)

    with warnings.catch_warnings(record=True) as caught:
        best = run_config(config, output, prepare=prepare, resume=resume, gpu_id=gpu_id, log=log)
    # The count of unlearnable mentions grows as the corpus streams, so only the last is shown.
    counts = [w for w in caught if "cannot be learned" in str(w.message)]
    for warning in [w for w in caught if w not in counts] + counts[-1:]:
        warnings.warn(warning.message, stacklevel=1)
    return best


def _learn_vocabulary(nlp: Language, config: Config) -> None:
    """Rebuild the network for all the words, labels and subtypes of the student's corpus.

    spaCy shows it only the start of the stream. Each text counts once towards the word table,
    however often it is read, so that a rare word gets no entry.
    """
    pipe: Any = nlp.pipeline[-1][1]
    (corpus,) = resolve_dot_names(config.interpolate(), ["corpora.train"])
    texts: dict[str, None] = {}
    by_class: dict[tuple[str, str | None], list[Passage]] = {}
    for passage in corpus.read_once(nlp):
        texts[passage.text] = None
        for mark in passage.marks:
            # Some mentions do not fit the tokens, so a few passages stand for each class.
            some = by_class.setdefault((mark.label, mark.subtype), [])
            if len(some) < _PASSAGES_PER_CLASS:
                some.append(passage)
    docs = [passage.to_doc(nlp) for some in by_class.values() for passage in some]
    pipe.initialize(lambda: (Example(doc, doc) for doc in docs))
    pipe.model.initialize(X=map(nlp.make_doc, texts))
