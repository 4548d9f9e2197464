"""The whole torch module of a component, and the plan that it is built from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NotRequired, TypedDict

import torch
from torch import Tensor, nn

from .bilstm import BiLSTMSettings
from .blocks import dropout
from .embed import WordEmbed, WordEmbedSettings, Words
from .head import Head
from .padding import pad


class Shapes(TypedDict):
    """What the data decides and the config cannot. It is saved with the weights."""

    n_labels: int
    # The width of the static vectors (0 for none), or else of an outside encoder's output.
    input_width: int
    word_counts: NotRequired[dict[str, int]]


@dataclass(frozen=True, kw_only=True)
class NetworkPlan:
    """What the config decides. None of it is saved with the weights."""

    embed: WordEmbedSettings | None  # None where an outside encoder supplies the vectors
    encoders: Sequence[BiLSTMSettings]  # side by side: their outputs are concatenated
    head: Callable[..., Head]  # called with `width` and `n_labels`


class Network(nn.Module):
    def __init__(self, plan: NetworkPlan, shapes: Shapes) -> None:
        super().__init__()
        self.shapes = shapes
        width = shapes["input_width"]
        self.embed = None
        if plan.embed is not None:
            self.embed = WordEmbed(
                plan.embed, word_counts=shapes["word_counts"], static_width=width
            )
            width = self.embed.output_width
        self.encoders = nn.ModuleList(encoder.build(width) for encoder in plan.encoders)
        if plan.encoders:
            width = sum(encoder.output_width for encoder in plan.encoders)
        self.head = plan.head(width=width, n_labels=shapes["n_labels"])

    def forward(self, tokens: Words | Tensor, lengths: Tensor, dropout_rate: float) -> Tensor:
        """What the head reads, from the tokens of all segments laid end to end."""
        if isinstance(tokens, Words):
            assert self.embed is not None
            tokens = self.embed(tokens)
        vectors = pad(tokens, lengths)
        if self.encoders:
            vectors = torch.cat([encoder(vectors, lengths) for encoder in self.encoders], dim=-1)
        return dropout(vectors, dropout_rate, self.training)

    def resize(self, n_labels: int) -> None:
        self.head.resize(n_labels)
        self.shapes["n_labels"] = n_labels
