"""What the decoders do with `system.py`, an action at a time."""

from spacy_nested.model.transition import system as transitions
from spacy_nested.model.transition.system import (
    COMPLETE,
    EMPTY,
    REDUCE,
    SHIFT,
    TEMPORARY,
    UNARY,
    apply,
    split_action,
)
from spacy_nested.spans.mentions import MentionKey


def allows(system, top, length, action):
    """The rules of `rules.py`, stated again without tables."""
    move, label = split_action(action)
    has_words = top.end < length
    if move == SHIFT:
        return has_words or not top.n_temporary
    if top.status != COMPLETE:
        return False
    if move == UNARY:
        return label > top.label and top.n_labels < system.labels_per_span
    if top.below is EMPTY or (top.below.status == TEMPORARY and top.below.label != label):
        return False
    return move == REDUCE or has_words


def oracle(mentions, length):
    return [action for action, _ in transitions.oracle(mentions, length)]


def replay(actions):
    top = EMPTY
    for action in actions:
        top = apply(top, action)
        if action != SHIFT and top.status == COMPLETE:
            yield MentionKey(top.start, top.end, top.label)
