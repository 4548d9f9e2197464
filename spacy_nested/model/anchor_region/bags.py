"""Decides which tokens may anchor which mention (Lin et al., 2019, section 4).

A token belongs to the bag of the innermost mention around it. That leaves a mention without a
bag when others cover it, so we depart from the paper and give each token several slots. Slot 0
holds the paper's bags; each further slot applies the same rule to the mentions still left:

    tokens    New   York  Knicks        [[New York] [Knicks]]
    slot 0    GPE   GPE   ORG           "New York", "Knicks"
    slot 1    ORG   ORG   ORG           "New York Knicks"
"""

from collections.abc import Iterable
from typing import NamedTuple

from ...spans.mentions import MentionKey


class Bag(NamedTuple):
    """A bag holds the tokens that compete, in one slot, to be the anchor of one mention."""

    mention: MentionKey
    slot: int
    tokens: list[int]


def make_bags(mentions: Iterable[MentionKey], n_slots: int) -> list[Bag]:
    """Make a bag for each mention that gets one within `n_slots` slots.

    Of two mentions, the inner one is the shorter, or else the earlier, or else has the lower label.
    """
    bags = []
    waiting = sorted(set(mentions), key=lambda mention: (mention.length, mention))
    for slot in range(n_slots):
        taken: set[int] = set()
        covered = []
        for mention in waiting:
            tokens = [i for i in range(mention.start, mention.end) if i not in taken]
            if tokens:
                bags.append(Bag(mention, slot, tokens))
                taken.update(tokens)
            else:
                covered.append(mention)
        waiting = covered
    return bags
