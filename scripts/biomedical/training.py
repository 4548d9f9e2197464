"""Trains a teacher or the student on sentences, with each corpus read at its own rate."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Any

import spacy

from spacy_nested.spans.text.tokenizer import FINE_TOKENIZER
from spacy_nested.training.distillation.distortions import DISTORTIONS
from spacy_nested.training.distillation.passages import Passage
from spacy_nested.training.presets import make_config, override

from ..bundled import in_memory
from .corpora import LABELS

STUDENT = {
    "n_slots": 2,
    "swap_rate": 0.15,
    "hidden_width": 96,
    "encoder.width": 96,
    "encoder.dropout": 0.15,
    "tok2vec.char_width": 128,
    "tok2vec.vector_dropout": 0.05,
}
TEACHER = STUDENT | {
    "swap_rate": 0.2,
    "hidden_width": 128,
    "encoder.width": 128,
    "encoder.dropout": 0.25,
    "tok2vec.width": 96,
    "tok2vec.vector_dropout": 0.1,
}
_DISTORTION_RATE = 0.03
# Sentences are read this many times as often if they name one of the rare labels, or none at all.
_RARE_LABELS, _RARE_RATE, _EMPTY_RATE = {"variant", "cell_line"}, 1.5, 0.5


def train(
    passages: Sequence[tuple[Passage, float]],
    model: Mapping[str, Any],
    vectors: Path,
    n_steps: int,
    output: Path,
) -> None:
    """Train a new pipeline on passages, each of which comes with the rate at which it is read."""
    settings = {f"model.{key}": value for key, value in model.items()}
    settings |= {"temperature": 1.0, "follow_abbreviations": True}
    settings = {f"components.anchor_region.{key}": value for key, value in settings.items()}
    config = override(make_config("anchor_region", "fast"), settings)
    config["nlp"]["tokenizer"] = {"@tokenizers": FINE_TOKENIZER}
    nlp = spacy.util.load_model_from_config(config, vocab=spacy.load(vectors).vocab, auto_fill=True)
    random, docs = Random(0), []
    for passage, _ in passages:
        if random.random() < _DISTORTION_RATE:
            way = random.choice(["lower case", "capitals", "hyphenated"])
            passage = DISTORTIONS[way](passage, random)
        docs.append(passage.to_doc(nlp))
    pipe: Any = nlp.get_pipe("anchor_region")
    for label in LABELS:
        pipe.add_label(label)
    pipe.model.initialize(X=docs)
    corpus, rates = in_memory.Corpus(nlp, docs), []
    for (_, rate), sentences in zip(passages, corpus.by_doc, strict=True):
        for _, target in sentences:
            labels = {LABELS[mention.label] for mention in target.mentions}
            factor = _RARE_RATE if labels & _RARE_LABELS else 1 if labels else _EMPTY_RATE
            rates.append(rate * factor)
    plan = in_memory.Settings(n_steps=n_steps, learn_rate=0.006, weight_decay=0.04, dropout=0.15)
    in_memory.train(corpus, rates, plan)
    nlp.to_disk(output)
