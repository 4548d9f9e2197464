"""Runs a network over the segments of a batch, a bounded number of tokens at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy
import torch
from spacy.util import minibatch
from torch import Tensor

from ..model.augmentation import TrainingSegment, swap_mentions
from ..model.decoder import Decoding
from ..model.ensemble import LOWEST_VOTE, reconcile, vote
from ..model.layers.embed import Words
from ..model.layers.padding import batch_by_length
from ..model.network import Network
from ..model.predictions import PredictionArrays
from ..spans.text.segments import Segments
from ..spans.text.tokens import Indices, TokenTable
from .inputs import WordInputs
from .tok2vec import Tok2VecInputs

Inputs = WordInputs | Tok2VecInputs

# This many groups share their words' embeddings. More would cost 3 KB for each distinct word.
_GROUPS_SHARING_WORDS = 8
# A batch with no more distinct words than this shares them among all its groups.
_MOST_SHARED_WORDS = 25_000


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
            new if new is old else _make_representable(network, new)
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
) -> list[PredictionArrays]:
    """Encode the segments once, and find their mentions under each of the decodings."""
    if len(members) == 1:
        return _decode(members[0], inputs, segments, decodings)
    lenient = [replace(decoding, threshold=LOWEST_VOTE) for decoding in decodings]
    by_decoding = zip(*(_decode(m, inputs, segments, lenient) for m in members), strict=True)
    lengths, results = segments.lengths.tolist(), []
    for by_member, decoding in zip(by_decoding, decodings, strict=True):
        ballots = zip(*(found.to_lists(len(lengths)) for found in by_member), strict=True)
        pooled = [
            reconcile(members[0].head, vote(some, decoding.threshold), length)
            for some, length in zip(ballots, lengths, strict=True)
        ]
        results.append(PredictionArrays.from_lists(pooled))
    return results


def _make_representable(network: Network, segment: TrainingSegment) -> TrainingSegment:
    learnable = network.head.representable(segment.target.mentions, len(segment.tokens))
    return TrainingSegment(segment.tokens, segment.target.restricted_to(learnable))


def _decode(
    network: Network, inputs: Inputs, segments: Segments, decodings: Sequence[Decoding]
) -> list[PredictionArrays]:
    parts: list[list[PredictionArrays]] = [[] for _ in decodings]
    for group, vectors, lengths in _encode(network, inputs, segments):
        for some, decoding in zip(parts, decodings, strict=True):
            found = network.decode(vectors, lengths, decoding)
            some.append(found._replace(owners=group[found.owners]))
    return [PredictionArrays.join(some) for some in parts]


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
