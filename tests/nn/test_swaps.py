import random

import numpy
from hypothesis import given
from hypothesis import strategies as st

from spacy_nested.mentions import Mention
from spacy_nested.nn.swaps import Passage, swap_mentions

from ..helpers import mention_sets

IS_LOWER = numpy.zeros(100, dtype=int)


def passages_of(sets):
    return [Passage(numpy.arange(10 * i, 10 * i + 10), found) for i, found in enumerate(sets)]


def described(passage):
    return {
        (*passage.tokens[m.start : m.end].tolist(), f"label {m.label}") for m in passage.mentions
    }


def test_a_mention_moves_with_what_is_inside_it_and_its_host_grows():
    host = Passage(numpy.arange(6), [Mention(0, 5, 0), Mention(1, 4, 1), Mention(5, 6, 2)])
    donor = Passage(numpy.arange(6, 10), [Mention(0, 4, 1), Mention(3, 4, 3)])
    results = [swap_mentions([host, donor], IS_LOWER, 0.5)[0] for _ in range(100)]
    assert {tuple(result.tokens) for result in results} == {(*range(6),), (0, 6, 7, 8, 9, 4, 5)}
    changed = next(result for result in results if len(result.tokens) == 7)
    assert sorted(changed.mentions) == [(0, 6, 0), (1, 5, 1), (4, 5, 3), (6, 7, 2)]


def test_a_name_is_not_replaced_by_a_noun():
    passages = passages_of([[Mention(0, 1, 0)]] * 3)
    is_lower = (numpy.arange(30) == 20).astype(int)
    firsts = {swap_mentions(passages, is_lower, 1.0)[0].tokens[0] for _ in range(50)}
    assert firsts == {0, 10}


@given(st.lists(mention_sets(), min_size=1, max_size=4), st.integers(0, 1000))
def test_what_is_outside_mentions_stays_and_every_mention_fits(sets, seed):
    def outside(passage):
        covered = {i for m in passage.mentions for i in range(m.start, m.end)}
        return [token for i, token in enumerate(passage.tokens.tolist()) if i not in covered]

    random.seed(seed)
    passages = passages_of(sets)
    known = set().union(*map(described, passages))
    for old, new in zip(passages, swap_mentions(passages, IS_LOWER, 0.5), strict=True):
        assert outside(new) == outside(old)
        assert all(0 <= m.start < m.end <= len(new.tokens) for m in new.mentions)
        assert len(set(new.mentions)) == len(new.mentions)
        # A mention with none inside it is one of the batch's, word for word.
        for m in new.mentions:
            if not any(o != m and m.start <= o.start and o.end <= m.end for o in new.mentions):
                assert described(Passage(new.tokens, [m])) <= known
