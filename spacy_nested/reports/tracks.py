"""Lines two sets of mentions up with one text, as bars above it and bars below it.

PER----------------       The text is cut into cells, and each cell carries a slice of every
             GPE---       bar that passes it. The browser wraps the cells like words, so the
the mayor of Lyon         two sets stay lined up at any width.
PER------    LOC---
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ..spans.mentions import Mark
from .layout import show_controls

# Mentions that would need more lanes than this on one side of the text are only counted.
MOST_LANES = 20
_WORD = re.compile(r"\S{1,24}\s*|\s+")
# A bar's tag lies in its first cell, so that cell takes words until it has this many characters.
_TAG_WIDTH = 14


class Bar(NamedTuple):
    """The slice of a mention's bar that lies in one cell."""

    mark: Mark
    lane: int  # Lanes count 1, 2, ... up from the text, and -1, -2, ... down from it.
    is_first: bool
    is_last: bool


class Cell(NamedTuple):
    """A few characters of the text, which the browser keeps on one line, with their bars."""

    text: str
    bars: list[Bar]


class Tracks(NamedTuple):
    """A text that is laid out between two sets of mentions."""

    cells: list[Cell]
    n_hidden: int  # This counts the mentions that are empty, or lie beyond `MOST_LANES`.


def line_up(text: str, above: Sequence[Mark], below: Sequence[Mark]) -> Tracks:
    """Lay out a text between two sets of mentions. Shorter mentions lie nearer to the text."""
    placed = [
        (mark, direction * number)
        for direction, marks in ((1, above), (-1, below))
        for number, lane in enumerate(_fill_lanes(marks), start=1)
        for mark in lane
    ]
    cuts = list(_find_cuts(text, [mark for mark, _ in placed]))
    shown = re.sub(r"\s", " ", show_controls(text))
    cells = [Cell(shown[start:end], []) for start, end in pairwise(cuts)]
    for mark, lane in placed:
        first, last = bisect_left(cuts, mark.start), bisect_left(cuts, mark.end) - 1
        for i in range(first, last + 1):
            cells[i].bars.append(Bar(mark, lane, i == first, i == last))
    return Tracks(cells, len(above) + len(below) - len(placed))


def _fill_lanes(marks: Sequence[Mark]) -> list[list[Mark]]:
    """Put each mention in the first lane that has room for it. A lane is sorted by offset."""
    lanes: list[list[Mark]] = [[] for _ in range(MOST_LANES)]
    for mark in sorted(marks, key=lambda mark: (mark.end - mark.start, mark.start)):
        for lane in lanes if mark.start < mark.end else ():
            i = bisect_left(lane, mark.end, key=lambda other: other.start)
            if i == 0 or lane[i - 1].end <= mark.start:
                lane.insert(i, mark)
                break
    return lanes


def _find_cuts(text: str, marks: Sequence[Mark]) -> Iterator[int]:
    starts = {mark.start for mark in marks}
    yield 0
    for start, end in pairwise(sorted({0, len(text), *starts, *(mark.end for mark in marks)})):
        earliest = min(start + _TAG_WIDTH, end) if start in starts else start
        words = _WORD.finditer(text, start, end)
        yield from (word.end() for word in words if word.end() >= earliest)
