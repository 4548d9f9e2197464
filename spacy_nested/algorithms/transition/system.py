"""The transition system (section 3.1), in plain Python.

Mentions form a forest. A mention of several parts is built from the left, through nodes with a
temporary label X*, and a last SHIFT of the symbol $ ends the sequence:

    [PER the mayor of [GPE Lyon]] spoke

    SHIFT SHIFT REDUCE-PER* SHIFT REDUCE-PER* SHIFT UNARY-GPE REDUCE-PER SHIFT SHIFT

The paper's constraints have dead ends and allow trees that no gold forest gives. Ours are:

1. A temporary node on top allows only SHIFT. So it is never a right child.
2. A temporary X* is reduced only to X* or X.
3. REDUCE-X* needs a word left in the buffer, and $ needs a stack without temporary nodes.
4. UNARY-X applies to a word or, unlike in the paper, to a mention with a lower label than X.
   That puts several labels on one span, in one order.

Under them every legal prefix can finish, since a complete top can always be reduced with what
lies below, and every forest has exactly one sequence.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from ...mentions import Mention

# Action 0 is SHIFT. Each label's three follow in turn, so a new label renumbers nothing.
SHIFT = 0
UNARY, REDUCE, REDUCE_TEMPORARY = 1, 2, 3
ACTIONS_PER_LABEL = 3

# Values of `Choices.reduce_label` that are not labels. NO_LABEL is also the label of a word.
ANY_LABEL, NO_LABEL = -2, -1


def make_action(kind: int, label: int) -> int:
    return ACTIONS_PER_LABEL * label + kind


def split_action(action: int) -> tuple[int, int]:
    """The kind and the label."""
    label, rest = divmod(action - 1, ACTIONS_PER_LABEL)
    return (SHIFT, NO_LABEL) if action == SHIFT else (rest + 1, label)


class Node(NamedTuple):
    """The top of a stack, which is also the whole state: the buffer starts at `end`."""

    start: int
    end: int
    label: int
    is_temporary: bool
    n_labels: int  # on this span so far
    n_temporary: int  # in the stack, this node included
    below: "Node | None"  # None only for EMPTY, which lies under every stack


EMPTY = Node(0, 0, NO_LABEL, False, 0, 0, None)


class Choices(NamedTuple):
    """The legal actions of a state, in a form that does not grow with the number of labels."""

    can_shift: bool
    first_unary_label: int  # UNARY is legal for this label and all later ones
    reduce_label: int
    can_stay_temporary: bool


@dataclass(frozen=True, kw_only=True)
class System:
    """With K = `labels_per_span`, n words take at most (2K + 1) n - K + 1 actions.

    That is n + 1 SHIFTs, n - 1 REDUCEs, K UNARYs on each word and K - 1 on each REDUCE's result.
    K = 1 is the paper's system, with its bound of 3n.
    """

    n_labels: int
    labels_per_span: int

    @property
    def n_actions(self) -> int:
        return 1 + ACTIONS_PER_LABEL * self.n_labels

    def choices(self, top: Node, length: int) -> Choices:
        """For a state that is not finished, that is, with `top.end <= length`."""
        has_words = top.end < length
        below = top.below
        if below is None or top.is_temporary:
            return Choices(True, self.n_labels, NO_LABEL, False)
        first_unary = top.label + 1 if top.n_labels < self.labels_per_span else self.n_labels
        reduce_label = below.label if below.is_temporary else ANY_LABEL
        if below is EMPTY:
            reduce_label = NO_LABEL
        return Choices(has_words or not top.n_temporary, first_unary, reduce_label, has_words)

    def representable(self, mentions: Iterable[Mention]) -> list[Mention]:
        """Of two crossing mentions the earlier is kept, and of a span's labels the lowest.

        Mentions are taken by start, so one that is left out excludes no other.
        """
        kept: list[Mention] = []
        open_ends: list[int] = []
        ordered = sorted(set(mentions), key=lambda m: (m.start, -m.end, m.label))
        for (start, end), group in groupby(ordered, key=lambda m: m[:2]):
            while open_ends and open_ends[-1] <= start:
                open_ends.pop()
            if not open_ends or end <= open_ends[-1]:
                open_ends.append(end)
                kept += list(group)[: self.labels_per_span]
        return kept


def apply(top: Node, action: int) -> Node:
    """The state after a legal action."""
    kind, label = split_action(action)
    if kind == SHIFT:
        return Node(top.end, top.end + 1, NO_LABEL, False, 0, top.n_temporary, top)
    if kind == UNARY:
        return top._replace(label=label, n_labels=top.n_labels + 1)
    left = top.below
    assert left is not None and left.below is not None
    temporary = kind == REDUCE_TEMPORARY
    return Node(
        left.start, top.end, label, temporary, 1, left.below.n_temporary + temporary, left.below
    )


def oracle(mentions: Iterable[Mention], length: int) -> list[int]:
    """The one sequence that builds these representable mentions."""
    # Outermost last, so that popping opens a span's highest label first and closes it last.
    waiting = sorted(mentions, key=lambda m: (-m.start, m.end, m.label))
    opened: list[Mention] = []
    actions = []
    for i in range(length):
        while waiting and waiting[-1].start == i:
            opened.append(waiting.pop())
        actions.append(SHIFT)
        part_start = i  # of the part on top, which now joins the innermost open mention
        while opened and opened[-1].end == i + 1:
            mention = opened.pop()
            kind = UNARY if mention.start == part_start else REDUCE
            actions.append(make_action(kind, mention.label))
            part_start = mention.start
        if opened and opened[-1].start < part_start:
            actions.append(make_action(REDUCE_TEMPORARY, opened[-1].label))
    return [*actions, SHIFT]
