"""Defines the transition system of Wang et al. (2018), section 3.1, in plain Python.

SHIFT moves the next word from the buffer to the stack. UNARY-X makes the top node a mention with
the label X, and REDUCE-X joins the top two nodes into one.

Mentions form a forest. A mention of several parts is built from the left, through nodes with a
temporary label X*, and a last SHIFT of the symbol $ ends the sequence:

    [PER the mayor of [GPE Lyon]] spoke

    SHIFT SHIFT REDUCE-PER* SHIFT REDUCE-PER* SHIFT UNARY-GPE REDUCE-PER SHIFT SHIFT

rules.py says which actions are legal in which state.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from ...spans.mentions import MentionKey

# Action 0 is SHIFT. Each label's three follow in turn, so a new label renumbers nothing.
SHIFT = 0
UNARY, REDUCE, REDUCE_TEMPORARY = 1, 2, 3
ACTIONS_PER_LABEL = 3

# A word and the empty stack have this in place of a label.
NO_LABEL = -1

# A node has one of these statuses. A word is complete, and NO_NODE is the bottom of every stack.
NO_NODE, COMPLETE, TEMPORARY = range(3)
# The work that remains is words in the buffer, or else temporary nodes to complete, or nothing.
WORDS_LEFT, TEMPORARY_LEFT, NOTHING_LEFT = range(3)


def make_action(move: int, label: int) -> int:
    return ACTIONS_PER_LABEL * label + move


def split_action(action: int) -> tuple[int, int]:
    """Split an action into its move, such as UNARY, and its label."""
    label, rest = divmod(action - 1, ACTIONS_PER_LABEL)
    return (SHIFT, NO_LABEL) if action == SHIFT else (rest + 1, label)


class Node(NamedTuple):
    """A node tops a stack, and stands for a whole parser state: the buffer starts at its `end`."""

    start: int
    end: int
    label: int
    status: int
    n_labels: int  # This counts the labels that the span has so far.
    n_temporary: int  # This counts the stack's temporary nodes, including this one.
    below: "Node | None"  # This is None only for EMPTY, which lies under every stack.


EMPTY = Node(0, 0, NO_LABEL, NO_NODE, 0, 0, None)


@dataclass(frozen=True, kw_only=True)
class System:
    """A transition system is fixed by its number of labels, and by how many one span may have.

    With K = `labels_per_span`, n words take at most (2K + 1) n - K + 1 actions.
    That is n + 1 SHIFTs, n - 1 REDUCEs, K UNARYs on each word and K - 1 on each REDUCE's result.
    K = 1 is the paper's system, with its bound of 3n.
    """

    n_labels: int
    labels_per_span: int

    @property
    def n_actions(self) -> int:
        return 1 + ACTIONS_PER_LABEL * self.n_labels

    def representable(self, mentions: Iterable[MentionKey]) -> list[MentionKey]:
        """Choose the mentions that fit in one forest.

        Of two crossing mentions the earlier is kept, and of a span's labels the lowest.
        Mentions are taken by start, so one that is left out excludes no other.
        """
        kept: list[MentionKey] = []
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
    """Give the state that follows a legal action."""
    move, label = split_action(action)
    if move == SHIFT:
        return Node(top.end, top.end + 1, NO_LABEL, COMPLETE, 0, top.n_temporary, top)
    if move == UNARY:
        return top._replace(label=label, n_labels=top.n_labels + 1)
    left = top.below
    assert left is not None and left.below is not None
    rest = left.below
    if move == REDUCE_TEMPORARY:
        return Node(left.start, top.end, label, TEMPORARY, 1, rest.n_temporary + 1, rest)
    return Node(left.start, top.end, label, COMPLETE, 1, rest.n_temporary, rest)


def oracle(mentions: Iterable[MentionKey], length: int) -> list[tuple[int, MentionKey | None]]:
    """Give the one sequence of actions that builds these representable mentions.

    Each action comes with the mention that it works on, which for SHIFT is None.
    """
    # The outermost mention is popped first, so a span's highest label opens first and closes last.
    waiting = sorted(mentions, key=lambda m: (-m.start, m.end, m.label))
    opened: list[MentionKey] = []
    steps: list[tuple[int, MentionKey | None]] = []
    for i in range(length):
        while waiting and waiting[-1].start == i:
            opened.append(waiting.pop())
        steps.append((SHIFT, None))
        # The node on top of the stack starts here, and now joins the innermost open mention.
        part_start = i
        while opened and opened[-1].end == i + 1:
            mention = opened.pop()
            move = UNARY if mention.start == part_start else REDUCE
            steps.append((make_action(move, mention.label), mention))
            part_start = mention.start
        if opened and opened[-1].start < part_start:
            steps.append((make_action(REDUCE_TEMPORARY, opened[-1].label), opened[-1]))
    return [*steps, (SHIFT, None)]
