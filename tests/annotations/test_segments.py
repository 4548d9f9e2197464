from itertools import combinations

import numpy
import pytest

from spacy_nested.annotations.segments import cut_windows
from spacy_nested.mentions import Mention, Prediction


@pytest.mark.parametrize("window", [1, 2, 3, 4, 7])
def test_each_mention_up_to_the_window_comes_back_exactly_once(window):
    for length in range(1, 24):
        tokens = numpy.arange(length) * 2 + 5  # as if white space lay between them
        by_length = {
            Mention(int(tokens[start]), int(tokens[end - 1]) + 1, 0): end - start
            for start, end in combinations(range(length + 1), 2)
        }
        returned = []
        for segment in cut_windows(tokens, window):
            assert 0 < len(segment.tokens) <= 2 * window
            local = [Prediction(*mention, 1.0) for mention in segment.localize(sorted(by_length))]
            returned += [prediction[:3] for prediction in segment.to_doc(local)]
        assert sorted(returned) == sorted(m for m, n in by_length.items() if n <= window)
