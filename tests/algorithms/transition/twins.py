"""What the decoders do with `system.py`, an action at a time."""

from spacy_nested.algorithms.transition.system import (
    ANY_LABEL,
    EMPTY,
    REDUCE,
    SHIFT,
    UNARY,
    apply,
    split_action,
)
from spacy_nested.mentions import Mention


def allows(choices, action):
    kind, label = split_action(action)
    if kind == SHIFT:
        return choices.can_shift
    if kind == UNARY:
        return label >= choices.first_unary_label
    fits = choices.reduce_label in (ANY_LABEL, label)
    return fits and (kind == REDUCE or choices.can_stay_temporary)


def replay(actions):
    top = EMPTY
    for action in actions:
        top = apply(top, action)
        if action != SHIFT and not top.is_temporary:
            yield Mention(top.start, top.end, top.label)
