from hypothesis import given

from spacy_nested.spans.mentions import find_parents

from .helpers import mention_sets


def test_equal_extents_chain_and_crossing_ones_do_not_nest():
    extents = [(0, 6), (0, 4), (2, 5), (3, 4), (3, 4), (6, 7)]
    assert find_parents(extents) == [None, 0, 0, 2, 3, None]


@given(mention_sets())
def test_the_parent_is_a_shortest_container(mentions):
    extents = [mention[:2] for mention in mentions]
    for i, parent in enumerate(find_parents(extents)):
        start, end = extents[i]
        containers = [
            j
            for j, other in enumerate(extents)
            if other[0] <= start and end <= other[1] and (other != extents[i] or j < i)
        ]
        if containers:
            assert parent in containers
            assert mentions[parent].length == min(mentions[j].length for j in containers)
        else:
            assert parent is None
