"""The stretches of a Doc that the model reads: sentences, with long ones cut into windows."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from ..mentions import Mention, Prediction
from .sentences import Indices


class Segment(NamedTuple):
    """Where windows overlap, a mention is taken from the one that has it nearest its middle."""

    tokens: Indices  # in the Doc; white space is left out
    owned: range  # the values of start + end, in the segment, that it answers for
    window: int

    def localize(self, mentions: Sequence[Mention]) -> list[Mention]:
        """Those of the Doc's sorted mentions that lie inside, in the segment's offsets."""
        first, last = self.tokens.item(0), self.tokens.item(-1)
        low, high = (bisect_left(mentions, i, key=attrgetter("start")) for i in (first, last + 1))
        find = self.tokens.searchsorted
        return [
            Mention(int(find(start)), int(find(end)), label)
            for start, end, label in mentions[low:high]
            if end - 1 <= last
        ]

    def owns(self, mention: Mention | Prediction) -> bool:
        start, end = mention[:2]
        return start + end in self.owned and end - start <= self.window

    def to_doc(self, predictions: Iterable[Prediction]) -> list[Prediction]:
        """The predictions that the segment answers for, in the Doc's offsets."""
        at = self.tokens.item
        return [
            Prediction(at(start), at(end - 1) + 1, label, score, None if i is None else at(i))
            for start, end, label, score, i in filter(self.owns, predictions)
        ]


def cut_windows(sentence: Indices, window: int) -> Iterator[Segment]:
    """Segments of at most two windows, each a window after the last.

    So every mention of up to `window` tokens lies whole in the one segment that owns it.
    """
    starts = range(0, max(len(sentence) - window, 1), window)
    for start in starts:
        low = 0 if start == 0 else window
        high = 4 * window if start == starts[-1] else 3 * window
        yield Segment(sentence[start : start + 2 * window], range(low, high), window)
