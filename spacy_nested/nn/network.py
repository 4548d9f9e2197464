"""One network, from words to a head, and the plan that it is built from."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NotRequired, TypedDict, cast

import torch
from torch import Tensor, nn

from ..mentions import Mention
from .adversarial import backpropagate
from .bilstm import BiLSTM, BiLSTMSettings
from .blocks import dropout
from .embed import WordEmbed, WordEmbedSettings, Words
from .head import Head
from .recurrence import is_compiled_for


class Shapes(TypedDict):
    """What the data decides and the config cannot. It is saved with the weights."""

    n_labels: int
    # The width of the static vectors (0 for none), or else of an outside encoder's output.
    input_width: int
    word_counts: NotRequired[dict[str, int]]
    # The words whose static vectors the network holds itself, one a line.
    kept_words: NotRequired[str]


@dataclass(frozen=True, kw_only=True)
class NetworkPlan:
    """What the config decides. None of it is saved with the weights."""

    embed: WordEmbedSettings | None  # None where an outside encoder supplies the vectors
    encoders: Sequence[BiLSTMSettings]  # side by side: their outputs are concatenated
    head: Callable[..., Head]  # called with `width` and `n_labels`
    n_members: int  # of the ensemble
    swap_rate: float
    adversarial: float


class Network(nn.Module):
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
                kept_words=shapes.get("kept_words", "").split(),
            )
            width = self.embed.output_width
        self.encoders = nn.ModuleList(encoder.build(width) for encoder in plan.encoders)
        if plan.encoders:
            width = sum(encoder.output_width for encoder in plan.encoders)
        self.head = plan.head(width=width, n_labels=shapes["n_labels"])

    def forward(self, tokens: Words | Tensor, lengths: Tensor) -> Tensor:
        """What the head reads, from the tokens of all segments laid end to end."""
        vectors = self._embed(tokens)
        if self.encoders:
            vectors = _side_by_side([encoder(vectors, lengths) for encoder in self.encoders])
        return vectors

    def learn(
        self,
        tokens: Words | Tensor,
        lengths: Tensor,
        gold: Sequence[Sequence[Mention]],
        dropout_rate: float,
    ) -> float:
        """Add to the gradients, and return the loss."""

        def loss_of(inputs: Tensor) -> Tensor:
            vectors = dropout(self(inputs, lengths), dropout_rate, self.training)
            return self.head.loss(vectors, lengths, gold)

        return backpropagate(loss_of, self._embed(tokens), lengths, size=self.plan.adversarial)

    @property
    def reads_wordwise(self) -> bool:
        """Whether `wordwise` can stand in for `forward`."""
        if self.training or self.embed is None or self.embed.tags is not None:
            return False
        return len(self.encoders) > 0 and is_compiled_for(self.embed.words.weight)

    def wordwise(self, words: Words, lengths: Sequence[Tensor]) -> Iterator[Tensor]:
        """`forward` for each group of segments in turn, sharing the work on equal words."""
        assert self.embed is not None
        vectors = self.embed.by_word(words)
        tokens = words.word_of_token.split([int(some.sum()) for some in lengths])
        groups = list(zip(tokens, lengths, strict=True))
        outputs = [cast(BiLSTM, encoder).wordwise(vectors, groups) for encoder in self.encoders]
        return map(_side_by_side, zip(*outputs, strict=True))

    def _embed(self, tokens: Words | Tensor) -> Tensor:
        if isinstance(tokens, Tensor):
            return tokens
        assert self.embed is not None
        return self.embed(tokens)


def _side_by_side(parts: Sequence[Tensor]) -> Tensor:
    return parts[0] if len(parts) == 1 else torch.cat(tuple(parts), dim=1)
