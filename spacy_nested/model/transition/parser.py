"""Assembles the parser's layers, and runs them over a batch's gold actions for training."""

from torch import Tensor, nn

from ..layers.padding import starts_of, take
from .layers import Buffer, Classifier, History
from .stack_lstm import Composition, StackLSTM, prepend_zero_row
from .trace import Trace


class Parser(nn.Module):
    """The neural parser of Wang et al. (2018), section 3.3.

    It represents a state by its buffer (Eq. 4), its stack (Eq. 6 to 9) and its action history (Eq.
    5). From the three together (Eq. 10), it predicts the next action (Eq. 1).
    """

    def __init__(
        self,
        *,
        width: int,
        n_actions: int,
        buffer_width: int,
        stack_width: int,
        action_width: int,
        history_width: int,
        hidden_width: int,
        composition_tanh: bool,
    ) -> None:
        super().__init__()
        self.buffer = Buffer(width=width, lstm_width=buffer_width, leaf_width=stack_width)
        self.composition = Composition(
            width=stack_width, n_actions=n_actions, tanh=composition_tanh
        )
        self.stack = StackLSTM(width=stack_width)
        self.history = History(action_width=action_width, width=history_width, n_actions=n_actions)
        self.classifier = Classifier(
            width=self.buffer.output_width + stack_width + history_width,
            hidden_width=hidden_width,
            n_actions=n_actions,
        )

    def forward(self, vectors: Tensor, lengths: Tensor, trace: Trace) -> Tensor:
        """Map (n_tokens, width) to each gold step's log-probabilities: (n_steps, n_actions)."""
        buffers, leaves = self.buffer(vectors, lengths)
        fronts = starts_of(lengths + 1)[trace.segments] + trace.positions
        nodes = self.composition.over_trees(
            take(leaves, fronts), trace.actions, trace.children, trace.depths
        )
        stacks = self.stack.over_trees(nodes, trace.belows, trace.heights)
        return self.classifier(
            take(buffers, fronts),
            take(prepend_zero_row(stacks), trace.tops + 1),
            self.history.over_sequences(trace.actions, trace.segments),
            trace.legal,
        )

    def resize(self, n_actions: int) -> None:
        for layer in (self.composition, self.history, self.classifier):
            layer.resize(n_actions)

    def restrict_actions(self, actions: list[int]) -> None:
        for layer in (self.composition, self.history, self.classifier):
            layer.restrict_actions(actions)
