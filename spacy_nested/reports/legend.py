"""Counts the labels and kinds of a page, for its filters, and gives each label a colour."""

from collections import Counter
from collections.abc import Iterable
from zlib import crc32

from ..spans.mentions import KINDS, Mark

# templates/colours.css defines this many colours.
N_COLOURS = 10


class Legend:
    """Collects the labels and kinds of a page as its texts are added.

    The first ten labels all get different colours. A label has the same colour on every page,
    unless another label of the page has taken it.
    """

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.numbers: dict[str, int] = {}
        self.colours: dict[str, int] = {}
        self.has_scores = False
        self.has_anchors = False
        self._kinds: Counter[str] = Counter()

    def add(self, marks: Iterable[Mark]) -> None:
        """Count the mentions of one more text."""
        for mark in marks:
            if mark.label not in self.numbers:
                self.numbers[mark.label] = len(self.numbers)
                self.colours[mark.label] = self._choose_colour(mark.label)
            self.counts[mark.label] += 1
            self._kinds[mark.kind or ""] += 1
            self.has_scores |= mark.score is not None
            self.has_anchors |= mark.anchor is not None

    @property
    def kinds(self) -> dict[str, int]:
        """The number of mentions of each kind, with "" for no kind. It is empty without kinds."""
        if not any(self._kinds):
            return {}
        return {kind: self._kinds[kind] for kind in (*KINDS, *self._kinds) if self._kinds[kind]}

    def _choose_colour(self, label: str) -> int:
        preferred = crc32(label.encode(errors="replace"))
        colours = [(preferred + i) % N_COLOURS for i in range(N_COLOURS)]
        return min(colours, key=Counter(self.colours.values()).__getitem__)
