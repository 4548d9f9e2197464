"""What an algorithm must provide."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn

from ..mentions import Mention, Prediction


class Head(nn.Module, ABC):
    """Turns the token vectors of a batch of segments into mentions.

    Throughout, `vectors` is (n_tokens, width), with the segments laid end to end,
    `lengths` is (n_segments,) and at least 1, and offsets count from the segment's start.
    """

    #: Completes "N gold mentions are ...", for those that `representable` leaves out.
    limits: str

    @abstractmethod
    def representable(self, mentions: Sequence[Mention], length: int) -> list[Mention]:
        """The gold mentions of one segment that this head can learn."""

    @abstractmethod
    def loss(self, vectors: Tensor, lengths: Tensor, gold: Sequence[Sequence[Mention]]) -> Tensor:
        """A scalar, summed over the segments. All of `gold` is representable."""

    @abstractmethod
    def decode(
        self, vectors: Tensor, lengths: Tensor, *args: Any, **settings: Any
    ) -> list[list[Prediction]]:
        """Each segment's distinct mentions that score at least the setting `threshold`."""

    @abstractmethod
    def resize(self, n_labels: int) -> None:
        """Make room for more labels, keeping what is learned."""
