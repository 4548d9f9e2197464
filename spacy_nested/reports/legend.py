"""The labels of a page, for its filters and colours."""

from collections import Counter
from collections.abc import Iterable
from zlib import crc32

from ..annotations.marks import Mark

_HUES = (178, 330, 145, 70, 255, 210, 20, 295, 108)


class Legend:
    """Grows as texts are added. A label keeps its hue between pages unless another has taken it."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.numbers: dict[str, int] = {}
        self.hues: dict[str, int] = {}
        self.has_scores = False
        self.has_anchors = False

    def add(self, marks: Iterable[Mark]) -> None:
        for mark in marks:
            if mark.label not in self.numbers:
                self.numbers[mark.label] = len(self.numbers)
                first = crc32(mark.label.encode()) % len(_HUES)
                hues = _HUES[first:] + _HUES[:first]
                self.hues[mark.label] = min(hues, key=list(self.hues.values()).count)
            self.counts[mark.label] += 1
            self.has_scores |= mark.score is not None
            self.has_anchors |= mark.anchor is not None
