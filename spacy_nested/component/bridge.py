"""The Thinc model of every algorithm, which connects Docs and the torch networks.

It runs a network over the segments of a batch, a bounded number of tokens at a time.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy
import torch
from spacy.tokens import Doc
from spacy.util import minibatch
from thinc.api import Model
from torch import Tensor

from ..model.augmentation import TrainingSegment, swap_mentions
from ..model.decoder import Decoder, Decoding
from ..model.ensemble import LOWEST_VOTE, reconcile, vote
from ..model.kernels.backend import choose_kernels, using_kernels
from ..model.layers.bilstm import BiLSTMSettings
from ..model.layers.embed import WordEmbedSettings, Words
from ..model.layers.padding import batch_by_length
from ..model.network import Network, NetworkPlan, Shapes
from ..model.predictions import MentionArrays
from ..spans.mentions import Target
from ..spans.text.segments import Segments
from ..spans.text.tokens import Indices, TokenTable
from .errors import require_at_least, require_share
from .inputs import Tok2VecInputs, WordInputs, measure_tok2vec, measure_words
from .shim import NetworkShim

Inputs = WordInputs | Tok2VecInputs

# This many groups share their words' embeddings. More would cost 3 KB for each distinct word.
_GROUPS_SHARING_WORDS = 8
# A batch with no more distinct words than this shares them among all its groups.
_MOST_SHARED_WORDS = 25_000


class Batch(NamedTuple):
    """The input of the Thinc model."""

    tokens: TokenTable
    segments: Segments
    targets: Mapping[int, Target] = {}  # for training, keyed by the index of a segment
    decodings: Sequence[Decoding] = ()  # for prediction


def build_model(
    name: str,
    *,
    tok2vec: Model | WordEmbedSettings,
    encoders: Sequence[BiLSTMSettings],
    decoder: Callable[..., Decoder],
    n_members: int,
    swap_rate: float,
    adversarial: float,
    window: int,
    learn_rate_scale: float | None,
) -> Model:
    """Build a model that maps a `Batch` to `MentionArrays` for each decoding, or to a loss."""
    if not isinstance(tok2vec, Model | WordEmbedSettings):
        raise ValueError(
            f"{name}: tok2vec must be spacy_nested.WordEmbed.v1, a listener or another spaCy "
            f"tok2vec architecture, not {tok2vec!r}."
        )
    require_at_least(name, 1, n_members=n_members, window=window)
    require_at_least(name, 0, adversarial=adversarial, learn_rate_scale=learn_rate_scale)
    require_share(name, swap_rate=swap_rate)
    embed = tok2vec if isinstance(tok2vec, WordEmbedSettings) else None
    outside = {"tok2vec": tok2vec} if isinstance(tok2vec, Model) else {}
    plan = NetworkPlan(
        embed=embed,
        encoders=encoders,
        decoder=decoder,
        n_members=n_members,
        # An outside encoder has already put each word in its context.
        swap_rate=swap_rate if embed else 0.0,
        adversarial=adversarial,
    )
    return Model(
        name,
        _forward,
        init=_initialize,
        layers=list(outside.values()),
        refs={**outside},
        shims=[NetworkShim(plan, window=window, learn_rate_scale=learn_rate_scale)],
        # Attributes are saved, so only learned state belongs here; spaCy sets the dropout rate.
        # "subtypes" lists each subtype with its labels. The first, "", stands for having none.
        attrs={"labels": [], "subtypes": [], "sentence_sources": [], "dropout_rate": 0.0},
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


def _forward(model: Model, batch: Batch | list[Doc], is_train: bool) -> tuple[Any, Callable]:
    if not isinstance(batch, Batch):
        # `spacy debug model` passes bare Docs. With no decoding asked for, there is no output.
        return [], lambda _: None
    ensemble = get_shim(model).ensemble
    assert ensemble is not None
    if ensemble.training != is_train:
        ensemble.train(is_train)
    members, weight = ensemble.members, next(ensemble.parameters())
    tokens, segments = batch.tokens, batch.segments
    inputs: Inputs
    if members[0].embed is not None:
        inputs = WordInputs(tokens, members[0].embed)
    else:
        tok2vec = model.layers[0]
        inputs = Tok2VecInputs(tokens.docs, tok2vec, is_train=is_train, device=weight.device)

    def backprop(_: None) -> None:
        if isinstance(inputs, Tok2VecInputs):
            inputs.backprop()

    module = members[0].decoder.kernel_module
    with using_kernels(choose_kernels(weight, module, n_tokens=len(tokens), is_train=is_train)):
        if not is_train:
            with torch.inference_mode():
                return predict(members, inputs, segments, batch.decodings), backprop
        annotated = [
            TrainingSegment(segments.words[segments.firsts[i] :][: segments.lengths[i]], target)
            for i, target in batch.targets.items()
        ]
        with torch.enable_grad():
            dropout = model.attrs["dropout_rate"]
            losses = [learn(member, inputs, annotated, tokens, dropout) for member in members]
    return sum(losses) / len(losses), backprop


def learn(
    network: Network,
    inputs: Inputs,
    segments: Sequence[TrainingSegment],
    tokens: TokenTable,
    dropout: float,
) -> float:
    """Add the segments' gradient to the network's, and return their loss.

    Each group of segments is backpropagated at once, so that only one graph is held at a time.
    """
    if rate := network.plan.swap_rate:
        is_lower = tokens.for_tokens([text.islower() for text in tokens.texts])
        segments = [
            new if new is old else network.keep_learnable(new)
            for old, new in zip(segments, swap_mentions(segments, is_lower, rate), strict=True)
        ]
    total = 0.0
    lengths = numpy.array([len(segment.tokens) for segment in segments], dtype=numpy.int64)
    for group in batch_by_length(lengths):
        indices, targets = zip(*(segments[i] for i in group), strict=True)
        selected = inputs.select(numpy.concatenate(indices))
        total += network.learn(selected, _on_device(network, lengths[group]), targets, dropout)
    return total


def predict(
    members: Sequence[Network], inputs: Inputs, segments: Segments, decodings: Sequence[Decoding]
) -> list[MentionArrays]:
    """Encode the segments once, and find their mentions under each of the decodings."""
    if len(members) == 1:
        return _decode(members[0], inputs, segments, decodings)
    lenient = [replace(decoding, threshold=LOWEST_VOTE) for decoding in decodings]
    by_decoding = zip(*(_decode(m, inputs, segments, lenient) for m in members), strict=True)
    lengths, results = segments.lengths.tolist(), []
    for by_member, decoding in zip(by_decoding, decodings, strict=True):
        ballots = zip(*(found.to_lists(len(lengths)) for found in by_member), strict=True)
        pooled = [
            reconcile(members[0].decoder, vote(some, decoding.threshold), length)
            for some, length in zip(ballots, lengths, strict=True)
        ]
        results.append(MentionArrays.from_lists(pooled))
    return results


def _decode(
    network: Network, inputs: Inputs, segments: Segments, decodings: Sequence[Decoding]
) -> list[MentionArrays]:
    parts: list[list[MentionArrays]] = [[] for _ in decodings]
    for group, vectors, lengths in _encode(network, inputs, segments):
        for some, decoding in zip(parts, decodings, strict=True):
            found = network.decode(vectors, lengths, decoding)
            some.append(found._replace(owners=group[found.owners]))
    return [MentionArrays.join(some) for some in parts]


def _encode(
    network: Network, inputs: Inputs, segments: Segments
) -> Iterator[tuple[Indices, Tensor, Tensor]]:
    """Encode segments of like length together, and yield their indices, vectors and lengths."""
    shares_words = network.can_share_words
    groups, n_together = list(batch_by_length(segments.lengths)), 1
    if shares_words and isinstance(inputs, WordInputs):
        n_together = len(groups) if inputs.n_words <= _MOST_SHARED_WORDS else _GROUPS_SHARING_WORDS
    for some in minibatch(groups, n_together):
        lengths = [_on_device(network, segments.lengths[group]) for group in some]
        selected = inputs.select(segments.tokens(numpy.concatenate(some)))
        if shares_words and isinstance(selected, Words):
            vectors = network.encode_sharing_words(selected, lengths)
            yield from zip(some, vectors, lengths, strict=True)
        else:
            yield some[0], network(selected, lengths[0]), lengths[0]


def _on_device(network: Network, values: Indices) -> Tensor:
    return torch.as_tensor(values, device=next(network.parameters()).device)
