"""Feeds the network from an outside spaCy encoder, which is either embedded or listened to."""

from collections.abc import Sequence

import torch
from spacy.tokens import Doc
from thinc.api import Model, torch2xp, xp2torch
from torch import Tensor

from ..spans.text.tokens import Indices


def measure_tok2vec(tok2vec: Model, sample: Sequence[Doc]) -> int:
    """Initialize the encoder and return its width, which not every encoder declares."""
    tok2vec.initialize(X=sample)
    return tok2vec.predict(sample)[0].shape[1]


class Tok2VecInputs:
    """Hands out the encoder's vectors for any of the tokens of a batch.

    A listener must be called once, on the whole batch, and backpropagated once. So the
    gradients of the rows that are handed out are gathered, and `backprop` passes them all on.
    """

    def __init__(
        self, docs: Sequence[Doc], tok2vec: Model, *, is_train: bool, device: torch.device
    ) -> None:
        self._ops = tok2vec.ops
        self._outputs, self._backprop = tok2vec(docs, is_train)
        # An empty Doc's output may have any width.
        filled = [output for output in self._outputs if len(output)]
        self._vectors = xp2torch(self._ops.xp.concatenate(filled)).to(device)
        if not self._vectors.any() and not all(token.is_space for doc in docs for token in doc):
            raise ValueError(
                "The encoder gave only zeros, as a listener does when its tok2vec or transformer "
                "component has not run. Enable that component and put it earlier in the pipeline; "
                "or, before sourcing this one alone, call nlp.replace_listeners."
            )
        self._gradient = torch.zeros_like(self._vectors) if is_train else None

    def select(self, tokens: Indices) -> Tensor:
        rows = torch.as_tensor(tokens, device=self._vectors.device)
        vectors = self._vectors[rows]
        if (total := self._gradient) is not None:

            def gather(gradient: Tensor) -> None:
                total.index_add_(0, rows, gradient)

            vectors.requires_grad_().register_hook(gather)
        return vectors

    def backprop(self) -> None:
        assert self._gradient is not None
        parts = self._gradient.split([len(output) for output in self._outputs])
        self._backprop(
            [
                torch2xp(part, ops=self._ops).reshape(output.shape)
                for part, output in zip(parts, self._outputs, strict=True)
            ]
        )
