"""Assembles one network, from the word embedding to the head."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NotRequired, TypedDict, cast

import torch
from torch import Tensor, nn

from ..spans.mentions import Target
from .adversarial import backpropagate
from .decoder import Decoding, Head
from .layers.attributes import KindClassifier
from .layers.bilstm import BiLSTM, BiLSTMSettings
from .layers.blocks import dropout
from .layers.embed import WordEmbed, WordEmbedSettings, Words
from .predictions import PredictionArrays


class Shapes(TypedDict):
    """The sizes that the data decides. They are saved with the weights under these keys."""

    n_labels: int
    # This is the width of the static vectors (0 for none), or of an outside encoder's output.
    input_width: int
    word_counts: NotRequired[dict[str, int]]
    # This lists the words of the network's `QuantizedVectors`, one on each line.
    kept_words: NotRequired[str]
    has_kinds: NotRequired[bool]


@dataclass(frozen=True, kw_only=True)
class NetworkPlan:
    """The choices that the config makes about a network. None is saved with the weights.

    embed: The word embedding, or None if an outside spaCy encoder supplies the token vectors.
    encoders: BiLSTMs that read the same input, and whose outputs are concatenated.
    head: A function that builds the algorithm's head from `width` and `n_labels`.
    n_members: The number of networks in the ensemble.
    swap_rate: The share of mentions that `swaps.py` replaces in training.
    adversarial: The size of the step that `adversarial.py` takes, or 0 for none.
    """

    embed: WordEmbedSettings | None
    encoders: Sequence[BiLSTMSettings]
    head: Callable[..., Head]
    n_members: int
    swap_rate: float
    adversarial: float


class Network(nn.Module):
    """Runs a word embedding, any BiLSTM encoders and an algorithm's head, in that order.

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
                word_counts=shapes["word_counts"],
                static_width=width,
                vector_words=shapes.get("kept_words", "").split(),
            )
            width = self.embed.output_width
        self.encoders = nn.ModuleList(encoder.build(width) for encoder in plan.encoders)
        if plan.encoders:
            width = sum(encoder.output_width for encoder in plan.encoders)
        self.width = width
        self.head = plan.head(width=width, n_labels=shapes["n_labels"])
        self.kinds = KindClassifier(width=width) if shapes.get("has_kinds") else None

    def forward(self, tokens: Words | Tensor, lengths: Tensor) -> Tensor:
        """Compute the vectors that the head reads, (n_tokens, width)."""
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
            loss = self.head.loss(vectors, lengths, targets)
            return loss if self.kinds is None else loss + self.kinds.loss(vectors, lengths, targets)

        return backpropagate(loss_of, self._embed(tokens), lengths, size=self.plan.adversarial)

    def decode(self, vectors: Tensor, lengths: Tensor, decoding: Decoding) -> PredictionArrays:
        """Find the mentions in the output of `forward`, with their kinds if those were learned."""
        found = self.head.decode(vectors, lengths, decoding)
        return found if self.kinds is None else self.kinds.classify(vectors, lengths, found)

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
