from hypothesis import given

from spacy_nested.model.anchor_region.bags import Bag, make_bags
from spacy_nested.spans.mentions import MentionKey

from ...helpers import mention_sets


def test_a_token_belongs_to_its_innermost_mention():
    outer, inner = MentionKey(0, 7, 0), MentionKey(3, 6, 1)
    assert make_bags([outer, inner], 1) == [Bag(inner, 0, [3, 4, 5]), Bag(outer, 0, [0, 1, 2, 6])]


def test_covered_mentions_and_second_labels_take_later_slots():
    left, left_again, right = MentionKey(0, 1, 0), MentionKey(0, 1, 1), MentionKey(1, 3, 0)
    outer = MentionKey(0, 3, 2)
    mentions = [outer, right, left_again, left]
    assert [bag.mention for bag in make_bags(mentions, 1)] == [left, right]
    assert make_bags(mentions, 2)[2:] == [Bag(left_again, 1, [0]), Bag(outer, 1, [1, 2])]


@given(mention_sets())
def test_with_enough_slots_each_mention_has_a_bag_of_its_own(mentions):
    bags = make_bags(mentions, len(mentions))
    assert sorted(bag.mention for bag in bags) == mentions
    places = [(bag.slot, token) for bag in bags for token in bag.tokens]
    assert len(places) == len(set(places))
    for mention, _, tokens in bags:
        assert tokens
        assert set(tokens) <= set(range(mention.start, mention.end))
