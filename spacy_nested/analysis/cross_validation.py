"""Predicts each document with a model that has not seen it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from math import sqrt
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..io.corpus_reader import make_example
from ..spans.examples import cut_example
from ..spans.mentions import Mark
from ..training.run import train_pipeline
from .predictions import run_pipeline

N_FOLDS = 3
# A fold trains for this many steps times the square root of its tokens. That is about two thirds
# of a full run, since only the predictions that a model is sure of reach the top of the list.
_STEPS_FACTOR = 6
_MIN_STEPS = 200
# With fewer documents than folds, they are cut into about this many passages for each fold.
_PASSAGES_PER_FOLD = 4


class Predictions(NamedTuple):
    """Holds each document's predicted mentions, however unlikely, and the model's labels."""

    candidates: list[list[Mark]]
    labels: set[str]


class _Passage(NamedTuple):
    """A passage is document `number`, or the part of it that begins at the character `start`."""

    doc: Doc
    number: int
    start: int


def predict(nlp: Language, docs: Sequence[Doc], spans_key: str) -> Predictions:
    """Run a pipeline on the raw text of annotated Docs, at its lowest threshold."""
    nlp.max_length = max(nlp.max_length, *(len(doc.text) for doc in docs))
    run = run_pipeline(nlp, [make_example(nlp, doc, as_given=False) for doc in docs], spans_key)
    found = {mark.label for marks in run.candidates for mark in marks}
    return Predictions(run.candidates, {*run.labels, *found})


def cross_validate(
    docs: Sequence[Doc],
    spans_key: str,
    *,
    n_folds: int = N_FOLDS,
    max_steps: int | None = None,
    log: Callable[[str], None] = print,
    **options: Any,
) -> Predictions:
    """Divide annotated Docs into folds, and predict each with a model trained on the others.

    `options`, such as `lang` and `source`, go to `train_pipeline`.
    """
    folds = _make_folds(docs, spans_key, n_folds)
    result = Predictions([[] for _ in docs], set())
    for i, fold in enumerate(folds, start=1):
        train = [passage.doc for other in folds if other is not fold for passage in other]
        planned = max(round(_STEPS_FACTOR * sqrt(sum(map(len, train)))), _MIN_STEPS)
        log(f"Training the model for fold {i} of {len(folds)}")
        with TemporaryDirectory(prefix="spacy-nested-") as scratch:
            model = train_pipeline(
                train,
                None,
                Path(scratch, "run"),
                overrides={"training.max_steps": max_steps or planned},
                spans_key=spans_key,
                log=lambda line: log(f"  {line}") if line.startswith("Step") else None,
                **options,
            )
            predictions = predict(spacy.load(model), [passage.doc for passage in fold], spans_key)
        result.labels.update(predictions.labels)
        for passage, marks in zip(fold, predictions.candidates, strict=True):
            result.candidates[passage.number] += [mark.shift(passage.start) for mark in marks]
    return result


def _make_folds(docs: Sequence[Doc], spans_key: str, n_folds: int) -> list[list[_Passage]]:
    """Share the Docs out so that the folds have about equally many mentions.

    Copies of a text stay in one fold, or a model would have seen the text that it judges.
    """
    passages = [_Passage(doc, number, 0) for number, doc in enumerate(docs)]
    if len({doc.text for doc in docs if doc.spans[spans_key]}) < n_folds:
        length = max(sum(map(len, docs)) // (_PASSAGES_PER_FOLD * n_folds), 1)
        passages = [piece for passage in passages for piece in _cut(passage, length)]
    copies = defaultdict(list)
    for passage in passages:
        copies[" ".join(passage.doc.text.split())].append(passage)

    def measure(some: list[_Passage]) -> tuple[int, int]:
        return sum(len(p.doc.spans[spans_key]) for p in some), sum(len(p.doc) for p in some)

    if sum(1 for group in copies.values() if measure(group)[0]) < max(n_folds, 3):
        raise ValueError(
            f"Too few sentences have mentions to train on {n_folds} folds. Annotate more text, or "
            "name a trained pipeline with --model."
        )
    folds: list[list[_Passage]] = [[] for _ in range(n_folds)]
    # The folds take turns at the groups, largest first, so that their sizes stay alike.
    for i, group in enumerate(sorted(copies.values(), key=measure, reverse=True)):
        folds[i % n_folds] += group
    return folds


def _cut(passage: _Passage, length: int) -> list[_Passage]:
    pieces, start = [], 0
    for example in cut_example(Example(passage.doc, passage.doc), length):
        pieces.append(_Passage(example.reference, passage.number, start))
        start += len(example.reference.text)
    return pieces
