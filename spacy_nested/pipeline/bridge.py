"""The Thinc model of every algorithm: it feeds segments to the network, in bounded batches."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, islice
from typing import Any, NamedTuple

import numpy
import torch
from spacy.tokens import Doc
from spacy.util import minibatch
from thinc.api import Model
from torch import Tensor

from ..annotations.segments import Segment
from ..mentions import Mention, Prediction
from ..nn.bilstm import BiLSTMSettings
from ..nn.embed import WordEmbedSettings, Words
from ..nn.head import Head
from ..nn.network import Network, NetworkPlan, Shapes
from ..nn.padding import batch_by_length
from .encoders import WORD_EMBED
from .settings import require_at_least
from .shim import NetworkShim
from .tok2vec import Tok2VecInputs, measure_tok2vec
from .words import WordInputs, measure_words

# More would share more, but each distinct word takes 3 KB with the default encoder.
_GROUPS_SHARING_WORDS = 8


class Batch(NamedTuple):
    docs: Sequence[Doc]
    segments: Sequence[tuple[int, Segment]]  # each with the index of its Doc
    gold: Sequence[Sequence[Mention]] = ()  # for training: each segment's mentions
    settings: Mapping[str, Any] = {}  # for prediction: arguments of `Head.decode`


def build_model(
    name: str,
    *,
    tok2vec: Model | WordEmbedSettings,
    encoders: Sequence[BiLSTMSettings],
    head: Callable[..., Head],
    window: int,
    learn_rate_scale: float,
) -> Model:
    """A model from a `Batch` to each segment's predictions or, in training, to the loss."""
    if not isinstance(tok2vec, Model | WordEmbedSettings):
        raise ValueError(
            f"{name}: tok2vec must be {WORD_EMBED}, a listener or another spaCy tok2vec "
            f"architecture, not {tok2vec!r}."
        )
    require_at_least(name, 1, window=window)
    require_at_least(name, 0, learn_rate_scale=learn_rate_scale)
    embed = tok2vec if isinstance(tok2vec, WordEmbedSettings) else None
    outside = {"tok2vec": tok2vec} if isinstance(tok2vec, Model) else {}
    plan = NetworkPlan(embed=embed, encoders=encoders, head=head)
    return Model(
        name,
        _forward,
        init=_initialize,
        layers=list(outside.values()),
        refs={**outside},
        shims=[NetworkShim(plan, window=window, learn_rate_scale=learn_rate_scale)],
        # Attributes are saved, so only learned state belongs here; spaCy sets the dropout rate.
        attrs={"labels": [], "sentence_sources": [], "dropout_rate": 0.0},
    )


def get_shim(model: Model) -> NetworkShim:
    (shim,) = model.shims
    assert isinstance(shim, NetworkShim)
    return shim


def _initialize(model: Model, X: Iterable[Doc], Y: None = None) -> None:
    shim = get_shim(model)
    n_labels = len(model.attrs["labels"])
    if shim.plan.embed is not None:
        shim.build(measure_words(X, shim.plan.embed, n_labels))
    else:
        sample = list(islice((doc for doc in X if len(doc)), 10))
        shim.build(Shapes(n_labels=n_labels, input_width=measure_tok2vec(model.layers[0], sample)))


def _forward(model: Model, batch: Batch, is_train: bool) -> tuple[Any, Callable]:
    network = get_shim(model).network
    assert network is not None
    if network.training != is_train:
        network.train(is_train)
    inputs: WordInputs | Tok2VecInputs
    if network.embed is not None:
        inputs = WordInputs(batch.docs, network.embed)
    else:
        device = next(network.parameters()).device
        inputs = Tok2VecInputs(batch.docs, model.layers[0], is_train=is_train, device=device)

    def backprop(_: None) -> None:
        if isinstance(inputs, Tok2VecInputs):
            inputs.backprop()

    encoded = _encode(network, inputs, batch, model.attrs["dropout_rate"])
    if is_train:
        with torch.enable_grad():
            return _learn(network.head, encoded, batch), backprop
    with torch.inference_mode():
        return _decode(network.head, encoded, batch), backprop


Encoded = Iterator[tuple[list[int], Tensor, Tensor]]


def _encode(
    network: Network, inputs: WordInputs | Tok2VecInputs, batch: Batch, dropout: float
) -> Encoded:
    """Segments of like length, a few at a time: their indices, vectors and lengths."""
    device = next(network.parameters()).device
    doc_starts = [0, *accumulate(len(doc) for doc in batch.docs)]
    tokens = [segment.tokens + doc_starts[i] for i, segment in batch.segments]
    groups = batch_by_length([len(t) for t in tokens])
    wordwise = network.reads_wordwise
    for some in minibatch(groups, _GROUPS_SHARING_WORDS if wordwise else 1):
        lengths = [torch.tensor([len(tokens[i]) for i in group], device=device) for group in some]
        selected = inputs.select(numpy.concatenate([tokens[i] for group in some for i in group]))
        if wordwise and isinstance(selected, Words):
            yield from zip(some, network.wordwise(selected, lengths), lengths, strict=True)
        else:
            yield some[0], network(selected, lengths[0], dropout), lengths[0]


def _learn(head: Head, encoded: Encoded, batch: Batch) -> float:
    """Each group is backpropagated at once, so that only one graph is held at a time."""
    total = 0.0
    for group, vectors, lengths in encoded:
        loss = head.loss(vectors, lengths, [batch.gold[i] for i in group])
        loss.backward()
        total += loss.item()
    return total


def _decode(head: Head, encoded: Encoded, batch: Batch) -> list[list[Prediction]]:
    found: dict[int, list[Prediction]] = {}
    for group, vectors, lengths in encoded:
        found.update(zip(group, head.decode(vectors, lengths, **batch.settings), strict=True))
    return [found[i] for i in range(len(batch.segments))]
