"""Trains an `anchor_region` on the frozen vectors that `encoder.py` has put in `doc.tensor`."""

from collections.abc import Callable, Sequence
from random import Random
from typing import Any

import numpy
import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.training.batchers import minibatch_by_words
from spacy.util import registry
from thinc.api import Adam, Model, fix_random_seed, warmup_linear

_ARCHITECTURE = "bundled.FrozenVectors.v1"
_BATCH_WORDS, _N_EPOCHS = 700, 8


@registry.architectures(_ARCHITECTURE)
def build_frozen_vectors() -> Model:
    """Make a layer that standardizes each feature, since RoBERTa has a few very large ones."""

    def initialize(model: Model, X: Sequence[Doc], Y: None = None) -> None:
        vectors = numpy.concatenate([doc.tensor for doc in X]).astype("float32")
        model.attrs.update(mean=vectors.mean(axis=0), scale=0.5 / vectors.std(axis=0))

    def forward(model: Model, docs: Sequence[Doc], is_train: bool) -> tuple[Any, Callable]:
        mean, scale = model.attrs["mean"], model.attrs["scale"]
        return [(doc.tensor - mean) * scale for doc in docs], lambda _: None

    return Model(_ARCHITECTURE, forward, init=initialize, attrs={"mean": None, "scale": None})


def train_teacher(examples: list[Example]) -> Language:
    """Train a pipeline that gives its candidates down to a score of 0.1."""
    fix_random_seed(0)
    nlp, random = spacy.blank("en"), Random(0)
    model = {
        "tok2vec": {"@architectures": _ARCHITECTURE},
        "encoder": {"width": 128, "dropout": 0.25},
        "hidden_width": 128,
        "n_slots": 2,
    }
    nlp.add_pipe("anchor_region", config={"model": model, "temperature": 1.0, "threshold": 0.1})
    examples = random.sample(examples, len(examples))
    nlp.initialize(lambda: examples)
    stream = (x for _ in range(_N_EPOCHS) for x in random.sample(examples, len(examples)))
    batches = list(minibatch_by_words(stream, _BATCH_WORDS))
    rates: Any = warmup_linear(0.003, 50, len(batches))
    optimizer = Adam(rates, L2=0.05)
    pipe: Any = nlp.get_pipe("anchor_region")
    for batch in batches:
        pipe.update(batch, drop=0.2, sgd=optimizer)
        optimizer.step_schedules()
    return nlp
