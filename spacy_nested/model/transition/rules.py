"""Says which actions are legal. Training, beam search and the kernel all read these rules.

The constraints of Wang et al. (2018, section 3.2) have dead ends, and allow trees that no gold
forest gives. The four functions below replace them. Under these, every forest has exactly one
sequence of actions, and every legal prefix can finish, since a complete top node can always be
reduced with the node below it.

Each rule looks at a small part of the state, so it can be tabulated. An action is legal where all
four tables allow it.
"""

import functools
from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple

import numpy
import torch
from numpy.typing import NDArray
from torch import Tensor

from .system import (
    COMPLETE,
    EMPTY,
    NO_LABEL,
    NO_NODE,
    NOTHING_LEFT,
    REDUCE_TEMPORARY,
    SHIFT,
    TEMPORARY,
    TEMPORARY_LEFT,
    UNARY,
    WORDS_LEFT,
    Node,
    System,
    split_action,
)


def _top_allows(move: int, label: int, status: int, top_label: int) -> bool:
    """Only a complete node can be built on, so a temporary node is never a right child.

    Unlike in the paper, UNARY-X also applies to a mention whose label is lower than X. That puts
    several labels on one span, in one order.
    """
    return move == SHIFT or (status == COMPLETE and (move != UNARY or label > top_label))


def _below_allows(move: int, label: int, status: int, below_label: int) -> bool:
    """REDUCE needs a node under the top, and a temporary X* is reduced only to X* or X."""
    if move in (SHIFT, UNARY):
        return True
    return status == COMPLETE or (status == TEMPORARY and label == below_label)


def _count_allows(move: int, label: int, n_labels: int, *, labels_per_span: int) -> bool:
    """UNARY needs room for another label on the top node's span."""
    return move != UNARY or n_labels < labels_per_span


def _buffer_allows(move: int, label: int, remaining: int) -> bool:
    """REDUCE-X* needs a word in the buffer, and $ is shifted only when no node is temporary."""
    if move == SHIFT:
        return remaining != TEMPORARY_LEFT
    return move != REDUCE_TEMPORARY or remaining == WORDS_LEFT


class StateSummary(NamedTuple):
    """Holds the parts of a parser state that decide which actions are legal."""

    top_status: int
    top_label: int
    below_status: int
    below_label: int
    n_labels: int
    remaining: int

    @classmethod
    def of(cls, top: Node, length: int) -> "StateSummary":
        below = top.below or EMPTY
        remaining = TEMPORARY_LEFT if top.n_temporary else NOTHING_LEFT
        remaining = WORDS_LEFT if top.end < length else remaining
        return cls(top.status, top.label, below.status, below.label, top.n_labels, remaining)


class Tables(NamedTuple):
    """Holds each rule as a mask whose last axis is the action. NO_LABEL, -1, has the last row."""

    by_top: NDArray[numpy.bool_]  # (3, n_labels + 1, n_actions)
    by_below: NDArray[numpy.bool_]  # (3, n_labels + 1, n_actions)
    by_count: NDArray[numpy.bool_]  # (labels_per_span + 1, n_actions)
    by_buffer: NDArray[numpy.bool_]  # (3, n_actions)


@functools.lru_cache(maxsize=8)
def tabulate(system: System) -> Tables:
    """Evaluate each rule for every action, and for every value of the state that it reads."""
    actions = [split_action(action) for action in range(system.n_actions)]

    def table(rule: Callable[..., bool], *axes: Sequence[int]) -> NDArray[numpy.bool_]:
        rows = [[rule(*action, *state) for action in actions] for state in product(*axes)]
        return numpy.array(rows).reshape(*map(len, axes), len(actions))

    statuses, labels = (NO_NODE, COMPLETE, TEMPORARY), [*range(system.n_labels), NO_LABEL]
    most = system.labels_per_span
    return Tables(
        table(_top_allows, statuses, labels),
        table(_below_allows, statuses, labels),
        table(functools.partial(_count_allows, labels_per_span=most), range(most + 1)),
        table(_buffer_allows, (WORDS_LEFT, TEMPORARY_LEFT, NOTHING_LEFT)),
    )


@functools.lru_cache(maxsize=8)
def _upload(system: System, device: torch.device) -> list[Tensor]:
    """Copy the tables to a device once, since each copy waits for the device."""
    return [torch.as_tensor(table, device=device) for table in tabulate(system)]


def legal_actions(system: System, summaries: Tensor) -> Tensor:
    """Map (n_states, 6) rows of `StateSummary` to a mask of the shape (n_states, n_actions)."""
    by_top, by_below, by_count, by_buffer = _upload(system, summaries.device)
    top_status, top_label, below_status, below_label, n_labels, remaining = summaries.unbind(dim=1)
    by_stack = by_top[top_status, top_label] & by_below[below_status, below_label]
    return by_stack & by_count[n_labels] & by_buffer[remaining]
