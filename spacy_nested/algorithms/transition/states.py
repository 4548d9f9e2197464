"""`system.py`'s states as tensors, so that many can take a step at once."""

from typing import NamedTuple

import torch
from torch import Tensor

from .system import ACTIONS_PER_LABEL, ANY_LABEL, NO_LABEL, REDUCE_TEMPORARY, SHIFT, UNARY, System

EMPTY = 0  # the row of the empty stack, which lies below itself


class Nodes(NamedTuple):
    """The fields of `system.Node`, each (n_nodes,). `below` is a row of the `Store`."""

    start: Tensor
    end: Tensor
    label: Tensor
    is_temporary: Tensor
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
    """Every node made so far. A state is the row of its top node."""

    def __init__(self, system: System, device: torch.device) -> None:
        self._system = system
        self._store = Store(torch.tensor([0, 0, NO_LABEL, 0, 0, 0, EMPTY], device=device))

    def __getitem__(self, rows: Tensor) -> Nodes:
        return Nodes(*self._store[rows].unbind(dim=1))

    def choices(self, tops: Tensor, lengths: Tensor) -> Tensor:
        """`System.choices`, as (n_states, 4). A finished state may only SHIFT again."""
        system, top = self._system, self[tops]
        below = self[top.below]
        has_words = top.end < lengths
        can_build = (tops != EMPTY) & (top.is_temporary == 0) & (top.end <= lengths)
        can_label = can_build & (top.n_labels < system.labels_per_span)
        reduce_label = torch.where(below.is_temporary == 1, below.label, ANY_LABEL)
        columns = [
            has_words | (top.n_temporary == 0),
            torch.where(can_label, top.label + 1, system.n_labels),
            torch.where(can_build & (top.below != EMPTY), reduce_label, NO_LABEL),
            has_words,
        ]
        return torch.stack(columns, dim=1)

    def apply(self, tops: Tensor, actions: Tensor) -> tuple[Tensor, Tensor]:
        """`system.apply`. Returns the new states and their first children, EMPTY for a word."""
        top = self[tops]
        shifts = actions == SHIFT
        kinds = (actions - 1) % ACTIONS_PER_LABEL + 1
        unaries = kinds == UNARY
        firsts = torch.where(shifts, EMPTY, torch.where(unaries, tops, top.below))
        first = self[firsts]
        below = torch.where(shifts, tops, first.below)
        is_temporary = (kinds == REDUCE_TEMPORARY) & ~shifts
        nodes = Nodes(
            start=torch.where(shifts, top.end, first.start),
            end=top.end + shifts,
            label=(actions - 1) // ACTIONS_PER_LABEL,
            is_temporary=is_temporary,
            n_labels=top.n_labels * unaries + ~shifts,
            n_temporary=self[below].n_temporary + is_temporary,
            below=below,
        )
        self._store.extend(torch.stack(nodes, dim=1))
        size = self._store.size
        return torch.arange(size - len(tops), size, device=tops.device), firsts
