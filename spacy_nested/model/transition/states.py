"""Holds the parser's states as tensors, so that beam search can advance many at once."""

from typing import NamedTuple

import torch
from torch import Tensor

from .rules import NOTHING_LEFT, TEMPORARY_LEFT, WORDS_LEFT, legal_actions
from .system import (
    ACTIONS_PER_LABEL,
    COMPLETE,
    NO_LABEL,
    NO_NODE,
    REDUCE_TEMPORARY,
    SHIFT,
    TEMPORARY,
    UNARY,
    System,
)

# This is the row of the empty stack, which lies below itself.
EMPTY = 0


class Nodes(NamedTuple):
    """Holds the fields of many `system.Node`s, each (n_nodes,). `below` is a row of the `Store`."""

    start: Tensor
    end: Tensor
    label: Tensor
    status: Tensor
    n_labels: Tensor
    n_temporary: Tensor
    below: Tensor


class Store:
    """A table that only grows. Stacks share the rows below their tops, so no step copies one."""

    def __init__(self, first_row: Tensor) -> None:
        self._rows = first_row[None]
        self.size = 1

    def __getitem__(self, rows: Tensor) -> Tensor:
        return self._rows.index_select(0, rows)

    def extend(self, values: Tensor) -> None:
        end = self.size + len(values)
        if end > len(self._rows):
            self._rows = torch.cat(
                [self._rows[: self.size], values.new_empty(2 * end, values.shape[1])]
            )
        self._rows[self.size : end] = values
        self.size = end


class Stacks:
    """Holds every node made so far. A state is the row of its top node."""

    def __init__(self, system: System, device: torch.device) -> None:
        self._system = system
        self._store = Store(torch.tensor([0, 0, NO_LABEL, NO_NODE, 0, 0, EMPTY], device=device))

    def __getitem__(self, rows: Tensor) -> Nodes:
        return Nodes(*self._store[rows].unbind(dim=1))

    def legal_actions(self, tops: Tensor, lengths: Tensor) -> Tensor:
        """Mask each state's legal actions: (n_states, n_actions). A finished one may only SHIFT."""
        top = self[tops]
        below = self[top.below]
        status = torch.where(top.end > lengths, NO_NODE, top.status)
        remaining = torch.where(top.n_temporary > 0, TEMPORARY_LEFT, NOTHING_LEFT)
        remaining = torch.where(top.end < lengths, WORDS_LEFT, remaining)
        summaries = [status, top.label, below.status, below.label, top.n_labels, remaining]
        return legal_actions(self._system, torch.stack(summaries, dim=1))

    def apply(self, tops: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        """Take one action in each state, as `system.apply` does.

        The results are the new states and their first children, which for a word is EMPTY.
        """
        top = self[tops]
        shifts = actions == SHIFT
        moves = torch.where(shifts, SHIFT, (actions - 1) % ACTIONS_PER_LABEL + 1)
        unaries, temporaries = moves == UNARY, moves == REDUCE_TEMPORARY
        firsts = torch.where(shifts, EMPTY, torch.where(unaries, tops, top.below))
        first = self[firsts]
        below = torch.where(shifts, tops, first.below)
        nodes = Nodes(
            start=torch.where(shifts, top.end, first.start),
            end=torch.where(shifts, top.end + 1, top.end),
            label=(actions - 1) // ACTIONS_PER_LABEL,
            status=torch.where(temporaries, TEMPORARY, COMPLETE),
            n_labels=torch.where(unaries, top.n_labels + 1, torch.where(shifts, 0, 1)),
            n_temporary=self[below].n_temporary + torch.where(temporaries, 1, 0),
            below=below,
        )
        self._store.extend(torch.stack(nodes, dim=1))
        size = self._store.size
        return torch.arange(size - len(tops), size, device=tops.device), firsts
