"""Predicts each document with a model that has not seen it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from math import sqrt
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import spacy
from spacy.tokens import Doc
from spacy.training import Example

from ..spans.examples import cut_example
from ..training.supervised import train_pipeline
from .documents import Document
from .predictions import predict_raw

N_FOLDS = 3
# A fold trains for this many steps times the square root of its tokens. That is about two thirds
# of a full run, since only the predictions that a model is sure of reach the top of the list.
_STEPS_FACTOR = 6
_MIN_STEPS = 200
# With fewer documents than folds, they are cut into about this many passages for each fold.
_PASSAGES_PER_FOLD = 4


class _Passage(NamedTuple):
    """A passage is a document, or the part of it that begins at the character `start`."""

    doc: Doc
    document: Document
    start: int


def cross_validate(
    documents: Sequence[Document],
    spans_key: str,
    *,
    n_folds: int = N_FOLDS,
    max_steps: int | None = None,
    log: Callable[[str], None] = print,
    **options: Any,
) -> set[str]:
    """Divide documents into folds, and give each the candidates of a model trained on the others.

    The result is the models' labels. `options`, such as `lang`, go to `train_pipeline`.
    """
    folds = _make_folds(documents, spans_key, n_folds)
    labels: set[str] = set()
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
                may_cross_validate=False,
                log=lambda line: log(f"  {line}") if line.startswith("Step") else None,
                **options,
            )
            predictions = predict_raw(spacy.load(model), [p.doc for p in fold], spans_key)
        labels.update(predictions.labels)
        for (_, document, start), piece in zip(fold, predictions.documents, strict=True):
            document.candidates |= document.judge(m.shift(start) for m in piece.candidates.values())
    return labels


def _make_folds(corpus: Sequence[Document], spans_key: str, n_folds: int) -> list[list[_Passage]]:
    """Share the documents out so that the folds have about equally many mentions.

    Copies of a text stay in one fold, or a model would have seen the text that it judges.
    """
    passages = [_Passage(document.doc, document, 0) for document in corpus]
    if len({document.text for document in corpus if document.gold}) < n_folds:
        length = max(sum(len(d.doc) for d in corpus) // (_PASSAGES_PER_FOLD * n_folds), 1)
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
        pieces.append(_Passage(example.reference, passage.document, start))
        start += len(example.reference.text)
    return pieces
