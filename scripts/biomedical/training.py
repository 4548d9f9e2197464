"""Trains on single sentences, with each corpus read at its own rate."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from random import Random
from typing import Any

import spacy
import typer
from spacy.language import Language
from spacy.training import Example
from thinc.api import Adam

from spacy_nested.spans.mentions import divide, uncrossed
from spacy_nested.spans.text.tokenizer import FINE_TOKENIZER
from spacy_nested.training.distillation.distortions import DISTORTIONS
from spacy_nested.training.distillation.passages import Passage
from spacy_nested.training.presets import make_config, override

from .corpora import LABELS

_SENTENCE_END = re.compile(r"(?<![A-Z])[.?!]\s+(?=[A-Z])|\n+")
_BATCH_SENTENCES = 40
_LEARN_RATE, _N_RISING = 0.005, 100
_DISTORTION_RATE = 0.03
# Sentences are read this many times as often if they name one of the rare labels, or none at all.
_RARE_LABELS, _RARE_RATE, _EMPTY_RATE = {"variant", "cell_line"}, 1.5, 0.6
_MODEL = {
    "n_slots": 2,
    "swap_rate": 0.15,
    "encoder.width": 96,
    "encoder.dropout": 0.15,
    "tok2vec.vector_dropout": 0.05,
}

# This is an example with the rate at which it is read.
Sentence = tuple[Example, float]


def make_pipeline(vectors: str) -> Language:
    settings = {f"components.anchor_region.model.{key}": value for key, value in _MODEL.items()}
    config = override(make_config("anchor_region", "fast"), settings)
    config["nlp"]["tokenizer"] = {"@tokenizers": FINE_TOKENIZER}
    config["components"]["anchor_region"]["temperature"] = 1.0
    return spacy.util.load_model_from_config(
        config, vocab=spacy.load(vectors).vocab, auto_fill=True
    )


def make_sentences(nlp: Language, passages: Iterable[tuple[Passage, float]]) -> list[Sentence]:
    sentences, random = [], Random(0)
    for passage, rate in passages:
        for sentence in split_sentences(passage):
            labels = {mark.label for mark in sentence.marks}
            factor = _RARE_RATE if labels & _RARE_LABELS else 1 if labels else _EMPTY_RATE
            if random.random() < _DISTORTION_RATE:
                way = random.choice(["lower case", "capitals", "hyphenated"])
                sentence = DISTORTIONS[way](sentence, random)
            doc = sentence.to_doc(nlp)
            sentences.append((Example(doc, doc), rate * factor))
    return sentences


def split_sentences(passage: Passage) -> Iterator[Passage]:
    text, marks, coverage = passage
    cuts = uncrossed([match.end() for match in _SENTENCE_END.finditer(text)], marks)
    edges = sorted({0, *cuts, len(text)})
    for (start, end), some in zip(pairwise(edges), divide(marks, edges[:-1]), strict=True):
        ranges = coverage.ranges and tuple(
            (max(a, start) - start, min(b, end) - start)
            for a, b in coverage.ranges
            if a < end and start < b
        )
        if text[start:end].strip():
            is_whole = ranges == ((0, end - start),)
            own = replace(coverage, ranges=None if is_whole else ranges)
            yield Passage(text[start:end], some, own)


def initialize(nlp: Language, sentences: Sequence[Sentence]) -> None:
    pipe: Any = nlp.get_pipe("anchor_region")
    for label in LABELS:
        pipe.add_label(label)
    pipe.model.initialize(X=(example.predicted for example, _ in sentences))


def plan_rates(n_steady: int, n_falling: int = 0) -> Iterator[float]:
    """Give each step's learning rate, which rises, holds, and then falls to nothing."""
    yield from (_LEARN_RATE * min(1, (step + 1) / _N_RISING) for step in range(n_steady))
    yield from (_LEARN_RATE * (1 - step / n_falling) for step in range(n_falling))


def train(
    nlp: Language, sentences: Sequence[Sentence], rates: Iterable[float], output: Path
) -> None:
    """Take a step at each of the rates, and save the average of the last steps' weights."""
    pipe: Any = nlp.get_pipe("anchor_region")
    optimizer, losses = Adam(L2=0.04, use_averages=True), dict[str, float]()
    batches = spacy.util.minibatch(_read_for_ever(sentences), _BATCH_SENTENCES)
    for step, rate in enumerate(rates, start=1):
        optimizer.learn_rate = rate
        pipe.update(next(batches), drop=0.15, sgd=optimizer, losses=losses)
        if step % 250 == 0:
            typer.echo(f"Step {step:,}: loss {losses.pop('anchor_region'):,.0f}")
    with nlp.use_params(optimizer.averages):
        nlp.to_disk(output)


def _read_for_ever(sentences: Sequence[Sentence]) -> Iterator[Example]:
    random = Random(0)
    while True:
        epoch = [x for x, rate in sentences for _ in range(int(rate + random.random()))]
        random.shuffle(epoch)
        yield from epoch
