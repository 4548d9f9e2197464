"""Assembles one network, from the word embedding to the decoder."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NotRequired, TypedDict, cast

import torch
from torch import Tensor, nn

from ..spans.mentions import Target
from .augmentation import TrainingSegment, backpropagate
from .decoder import Decoder, Decoding
from .layers.attributes import Attributes
from .layers.bilstm import BiLSTM, BiLSTMSettings
from .layers.blocks import dropout
from .layers.embed import WordEmbed, WordEmbedSettings, Words
from .predictions import MentionArrays


class Shapes(TypedDict):
    """The sizes that the data decides. They are saved with the weights under these keys."""

    n_labels: int
    # This is the width of the static vectors (0 for none), or of an outside encoder's output.
    input_width: int
    # These are the hashes of the words in the word table, and how often training saw each.
    word_hashes: NotRequired[Tensor]
    word_counts: NotRequired[Tensor]
    # These are the hashes of the words of the network's `QuantizedVectors`.
    vector_hashes: NotRequired[Tensor]
    has_kinds: NotRequired[bool]
    has_heads: NotRequired[bool]
    n_subtypes: NotRequired[int]


@dataclass(frozen=True, kw_only=True)
class NetworkPlan:
    """The choices that the config makes about a network. None is saved with the weights.

    embed: The word embedding, or None if an outside spaCy encoder supplies the token vectors.
    encoders: BiLSTMs that read the same input, and whose outputs are concatenated.
    decoder: A function that builds the algorithm's decoder from `width` and `n_labels`.
    n_members: The number of networks in the ensemble.
    swap_rate: The share of mentions that `swap_mentions` replaces in training.
    adversarial: The size of the adversarial step, or 0 for none.
    """

    embed: WordEmbedSettings | None
    encoders: Sequence[BiLSTMSettings]
    decoder: Callable[..., Decoder]
    n_members: int
    swap_rate: float
    adversarial: float


class Network(nn.Module):
    """Runs a word embedding, any BiLSTM encoders and an algorithm's decoder, in that order.

    The tokens of all segments are laid end to end. They come as `Words`, or from an outside
    encoder as (n_tokens, input_width). `lengths` is (n_segments,).
    """

    def __init__(self, plan: NetworkPlan, shapes: Shapes) -> None:
        super().__init__()
        self.plan = plan
        width = shapes["input_width"]
        self.embed = None
        if plan.embed is not None:
            self.embed = WordEmbed(
                plan.embed,
                word_hashes=shapes["word_hashes"],
                word_counts=shapes["word_counts"],
                static_width=width,
                vector_hashes=shapes.get("vector_hashes"),
            )
            width = self.embed.output_width
        self.encoders = nn.ModuleList(encoder.build(width) for encoder in plan.encoders)
        if plan.encoders:
            width = sum(encoder.output_width for encoder in plan.encoders)
        self.decoder = plan.decoder(width=width, n_labels=shapes["n_labels"])
        self.attributes = Attributes(width=width)
        self.grow_attributes(shapes)

    def grow_attributes(self, shapes: Shapes) -> None:
        self.attributes.grow(
            has_kinds=shapes.get("has_kinds", False),
            has_heads=shapes.get("has_heads", False),
            n_subtypes=shapes.get("n_subtypes", 0),
        )

    def forward(self, tokens: Words | Tensor, lengths: Tensor) -> Tensor:
        """Compute the vectors that the decoder reads, (n_tokens, width)."""
        vectors = self._embed(tokens)
        if self.encoders:
            vectors = _side_by_side([encoder(vectors, lengths) for encoder in self.encoders])
        return vectors

    def learn(
        self,
        tokens: Words | Tensor,
        lengths: Tensor,
        targets: Sequence[Target],
        dropout_rate: float,
    ) -> float:
        """Add the gradient of these segments to the parameters' gradients, and return the loss."""

        def loss_of(inputs: Tensor) -> Tensor:
            vectors = dropout(self(inputs, lengths), dropout_rate, self.training)
            return self.loss(vectors, lengths, targets)

        return backpropagate(loss_of, self._embed(tokens), lengths, size=self.plan.adversarial)

    def loss(self, vectors: Tensor, lengths: Tensor, targets: Sequence[Target]) -> Tensor:
        """Compute the loss of the mentions and their attributes, from the output of `forward`."""
        loss = self.decoder.loss(vectors, lengths, targets)
        if self.attributes.is_empty:
            return loss
        gold = MentionArrays.from_lists([list(target.mentions.values()) for target in targets])
        return loss + self.attributes.loss(vectors, lengths, gold)

    def keep_learnable(self, segment: TrainingSegment) -> TrainingSegment:
        """Make unknown those of a segment's mentions that the algorithm cannot represent."""
        learnable = self.decoder.representable(segment.target.mentions, len(segment.tokens))
        return TrainingSegment(segment.tokens, segment.target.restricted_to(learnable))

    def decode(self, vectors: Tensor, lengths: Tensor, decoding: Decoding) -> MentionArrays:
        """Find the mentions in the output of `forward`, with the attributes that were learned."""
        found = self.decoder.decode(vectors, lengths, decoding)
        return self.attributes.describe(vectors, lengths, found)

    @property
    def can_share_words(self) -> bool:
        """Whether equal words have equal inputs, so that `encode_sharing_words` applies."""
        if self.training or self.embed is None or self.embed.tags is not None:
            return False
        return len(self.encoders) > 0

    def encode_sharing_words(self, words: Words, lengths: Sequence[Tensor]) -> Iterator[Tensor]:
        """Compute `forward` for several groups of segments, embedding each distinct word once."""
        assert self.embed is not None
        vectors = self.embed.by_word(words)
        tokens = words.word_of_token.split([int(some.sum()) for some in lengths])
        groups = list(zip(tokens, lengths, strict=True))
        outputs = [cast(BiLSTM, lstm).over_words(vectors, groups) for lstm in self.encoders]
        return map(_side_by_side, zip(*outputs, strict=True))

    def _embed(self, tokens: Words | Tensor) -> Tensor:
        if isinstance(tokens, Tensor):
            return tokens
        assert self.embed is not None
        return self.embed(tokens)


def _side_by_side(parts: Sequence[Tensor]) -> Tensor:
    return parts[0] if len(parts) == 1 else torch.cat(tuple(parts), dim=1)
