"""Predicts each document with a model that has not seen it."""

from collections.abc import Callable, Iterator, Sequence
from math import sqrt
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import spacy
from spacy.tokens import Doc
from spacy.training import Example

from ..spans.examples import cut_example
from ..training.data import make_folds
from ..training.supervised import train_pipeline
from .documents import Document
from .predictions import predict_raw

N_FOLDS = 3
# A fold trains for this many steps times the square root of its tokens. That is about two thirds
# of a full run, since only the predictions that a model is sure of reach the top of the list.
_STEPS_FACTOR = 6
_MIN_STEPS = 200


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
    places = {document.doc: (document, 0) for document in documents}
    if len({document.text for document in documents if document.gold}) < n_folds:
        places = {doc: (d, start) for d in documents for doc, start in _cut_sentences(d.doc)}
    if len({doc.text for doc in places if doc.spans[spans_key]}) < max(n_folds, 3):
        raise ValueError(
            f"Too few sentences have mentions to train on {n_folds} folds. Annotate more text, or "
            "name a trained pipeline with --model."
        )
    folds = make_folds(list(places), spans_key, n_folds)
    labels: set[str] = set()
    for i, fold in enumerate(folds, start=1):
        train = [doc for other in folds if other is not fold for doc in other]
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
            predictions = predict_raw(spacy.load(model), fold, spans_key)
        labels.update(predictions.labels)
        for piece in predictions.documents:
            document, start = places[piece.doc]
            document.candidates |= document.judge(m.shift(start) for m in piece.candidates.values())
    return labels


def _cut_sentences(doc: Doc) -> Iterator[tuple[Doc, int]]:
    """Yield each sentence as a Doc, with the character at which it starts."""
    start = 0
    for example in cut_example(Example(doc, doc), 1):
        yield example.reference, start
        start += len(example.reference.text)
