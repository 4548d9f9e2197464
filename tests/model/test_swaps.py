import random

import numpy
from hypothesis import given
from hypothesis import strategies as st

from spacy_nested.model.augmentation import TrainingSegment, swap_mentions
from spacy_nested.spans.mentions import MentionKey, Target

from ..helpers import mention_sets

IS_LOWER = numpy.zeros(100, dtype=bool)


def passages_of(sets):
    return [
        TrainingSegment(numpy.arange(10 * i, 10 * i + 10), Target.of(found))
        for i, found in enumerate(sets)
    ]


def described(passage):
    return {
        (*passage.tokens[m.start : m.end].tolist(), f"label {m.label}")
        for m in passage.target.mentions
    }


def test_a_mention_moves_with_what_is_inside_it_and_its_host_grows():
    host = TrainingSegment(
        numpy.arange(6), Target.of([MentionKey(0, 5, 0), MentionKey(1, 4, 1), MentionKey(5, 6, 2)])
    )
    donor = TrainingSegment(
        numpy.arange(6, 10), Target.of([MentionKey(0, 4, 1), MentionKey(3, 4, 3)])
    )
    results = [swap_mentions([host, donor], IS_LOWER, 0.5)[0] for _ in range(100)]
    assert {tuple(result.tokens) for result in results} == {(*range(6),), (0, 6, 7, 8, 9, 4, 5)}
    changed = next(result for result in results if len(result.tokens) == 7)
    assert sorted(changed.target.mentions) == [(0, 6, 0), (1, 5, 1), (4, 5, 3), (6, 7, 2)]


def test_a_name_is_not_replaced_by_a_noun():
    passages = passages_of([[MentionKey(0, 1, 0)]] * 3)
    is_lower = numpy.arange(30) == 20
    firsts = {swap_mentions(passages, is_lower, 1.0)[0].tokens[0] for _ in range(50)}
    assert firsts == {0, 10}


@given(st.lists(mention_sets(), min_size=1, max_size=4), st.integers(0, 1000))
def test_what_is_outside_mentions_stays_and_every_mention_fits(sets, seed):
    def outside(passage):
        covered = {i for m in passage.target.mentions for i in range(m.start, m.end)}
        return [token for i, token in enumerate(passage.tokens.tolist()) if i not in covered]

    random.seed(seed)
    passages = passages_of(sets)
    known = set().union(*map(described, passages))
    for old, new in zip(passages, swap_mentions(passages, IS_LOWER, 0.5), strict=True):
        assert outside(new) == outside(old)
        assert all(0 <= m.start < m.end <= len(new.tokens) for m in new.target.mentions)
        assert len(set(new.target.mentions)) == len(new.target.mentions)
        # A mention with none inside it is one of the batch's, word for word.
        for m in new.target.mentions:
            others = set(new.target.mentions) - {m}
            if not any(m.start <= o.start and o.end <= m.end for o in others):
                assert described(TrainingSegment(new.tokens, Target.of([m]))) <= known


def test_what_is_unknown_moves_with_its_words_and_is_not_swapped():
    mentions = Target.of([MentionKey(0, 3, 0), MentionKey(4, 7, 0)]).mentions
    host = TrainingSegment(numpy.arange(8), Target(mentions, unknown=[MentionKey(5, 8, 1)]))
    donor = TrainingSegment(numpy.arange(10, 14), Target.of([MentionKey(0, 4, 0)]))
    results = [swap_mentions([host, donor], IS_LOWER, 1.0)[0] for _ in range(30)]
    assert {len(result.tokens) for result in results} == {8, 9}
    for tokens, target in results:
        ((start, end, _),) = target.unknown
        assert tokens[start - 1 : end].tolist() == [4, 5, 6, 7]
