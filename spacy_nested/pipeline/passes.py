"""Runs a network over the segments of a batch, a bounded number of tokens at a time."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy
import torch
from spacy.attrs import IS_LOWER
from spacy.tokens import Doc
from spacy.util import minibatch
from torch import Tensor

from ..annotations.sentences import Indices
from ..mentions import Prediction
from ..nn.embed import Words
from ..nn.ensemble import LOWEST_VOTE, reconcile, vote
from ..nn.network import Network
from ..nn.padding import batch_by_length
from ..nn.swaps import Passage, swap_mentions
from .tok2vec import Tok2VecInputs
from .words import WordInputs

Inputs = WordInputs | Tok2VecInputs

# More would share more, but each distinct word takes 3 KB with the default encoder.
_GROUPS_SHARING_WORDS = 8


def learn(
    network: Network,
    inputs: Inputs,
    passages: Sequence[Passage],
    docs: Sequence[Doc],
    dropout: float,
) -> float:
    """Each group is backpropagated at once, so that only one graph is held at a time."""
    if rate := network.plan.swap_rate:
        is_lower = numpy.concatenate([doc.to_array(IS_LOWER) for doc in docs]).astype(int)
        representable = network.head.representable
        passages = [
            new if new is old else Passage(new.tokens, representable(new.mentions, len(new.tokens)))
            for old, new in zip(passages, swap_mentions(passages, is_lower, rate), strict=True)
        ]
    total = 0.0
    for group in batch_by_length([len(passage.tokens) for passage in passages]):
        tokens, gold = zip(*(passages[i] for i in group), strict=True)
        selected = inputs.select(numpy.concatenate(tokens))
        total += network.learn(selected, _lengths(network, tokens), gold, dropout)
    return total


def predict(
    members: Sequence[Network],
    inputs: Inputs,
    segments: Sequence[Indices],
    settings: Mapping[str, Any],
) -> list[list[Prediction]]:
    if len(members) == 1:
        return _decode(members[0], inputs, segments, settings)
    lenient = {**settings, "threshold": LOWEST_VOTE}
    ballots = zip(*(_decode(member, inputs, segments, lenient) for member in members), strict=True)
    return [
        reconcile(members[0].head, vote(some, settings["threshold"]), len(tokens))
        for some, tokens in zip(ballots, segments, strict=True)
    ]


def _decode(
    network: Network, inputs: Inputs, segments: Sequence[Indices], settings: Mapping[str, Any]
) -> list[list[Prediction]]:
    found: dict[int, list[Prediction]] = {}
    for group, vectors, lengths in _encode(network, inputs, segments):
        found.update(zip(group, network.head.decode(vectors, lengths, **settings), strict=True))
    return [found[i] for i in range(len(segments))]


def _encode(
    network: Network, inputs: Inputs, segments: Sequence[Indices]
) -> Iterator[tuple[list[int], Tensor, Tensor]]:
    """Segments of like length, a few at a time: their indices, vectors and lengths."""
    groups = batch_by_length([len(tokens) for tokens in segments])
    wordwise = network.reads_wordwise
    for some in minibatch(groups, _GROUPS_SHARING_WORDS if wordwise else 1):
        lengths = [_lengths(network, [segments[i] for i in group]) for group in some]
        selected = inputs.select(numpy.concatenate([segments[i] for group in some for i in group]))
        if wordwise and isinstance(selected, Words):
            yield from zip(some, network.wordwise(selected, lengths), lengths, strict=True)
        else:
            yield some[0], network(selected, lengths[0]), lengths[0]


def _lengths(network: Network, segments: Sequence[Indices]) -> Tensor:
    return torch.tensor([*map(len, segments)], device=next(network.parameters()).device)
