from itertools import combinations, pairwise

import numpy
import pytest

from spacy_nested.spans.text.segments import Segments
from spacy_nested.spans.text.sentences import Sentences


@pytest.mark.parametrize("window", [1, 2, 3, 4, 7])
def test_each_mention_up_to_the_window_is_owned_exactly_once(window):
    cuts = numpy.arange(20).cumsum()  # Sentences have from 1 to 19 words.
    segments = Segments.of(Sentences(numpy.arange(cuts[-1]) * 2, cuts), window)
    owned = []
    for i, length in enumerate(segments.lengths):
        assert 0 < length <= 2 * window
        tokens = segments.tokens(numpy.array([i]))
        starts, ends = numpy.array(list(combinations(range(length + 1), 2))).T
        mask = segments.owns(numpy.full(len(starts), i), starts, ends)
        owned += zip(tokens[starts[mask]] // 2, tokens[ends[mask] - 1] // 2 + 1, strict=True)
    assert sorted(owned) == [
        (start, end)
        for first, last in pairwise(cuts)
        for start, end in combinations(range(first, last + 1), 2)
        if end - start <= window
    ]
