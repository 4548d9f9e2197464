"""Cuts a text into lines, and lays out each line's mentions as boxes, with their tags below.

| the mayor of | Lyon | |      The line is cut into runs wherever a mention starts or ends,
|              | GPE  | |      and each run is wrapped in a slice of every box around it.
| PER           ------  |      So boxes may cross, and the browser still wraps the text.
 -----------------------
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, count, pairwise
from typing import NamedTuple
from unicodedata import bidirectional, category, east_asian_width

from ..spans.mentions import Mark, divide, uncrossed

# Each run repeats every box around it, so a page grows with the square of the number of mentions
# that overlap. A browser also stops nesting elements at a depth of about 500.
MOST_OVERLAPS = 100
_LONGEST_LEAD = 24
# A browser lays out a block as a whole, so a longer one is cut, at a full stop if one comes soon.
_LONG_LINE = 4000
_BREAKS = re.compile(r"\n|[.!?\u061f] +|[\u3002\uff01\uff1f]| +")
# A browser would drop or hide these control characters.
_CONTROLS = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n\r"}
_DIRECTIONS = {"L": "ltr", "R": "rtl", "AL": "rtl"}


@dataclass(eq=False)
class Box:
    """A box draws one mention.

    runs: The numbers of the runs that it covers.
    direction: "ltr" or "rtl" if all its letters run that way, or else None.
    lane: The row under the text in which its tag stands. Lane 1 is next to the text.
    """

    mark: Mark
    runs: range
    direction: str | None
    tooltip: str
    lane: int = 0


class Piece(NamedTuple):
    """A part of a run's text, with the boxes whose head it belongs to."""

    text: str
    head_of: list[Box]


class Run(NamedTuple):
    """A run is a stretch of a line in which no mention starts or ends.

    boxes: The boxes around it, outermost first.
    opening: The boxes that start with it.
    lead: Its first words. The tags of `opening` hang from them, and may widen them.
    rest: The text after `lead`.
    """

    number: int
    boxes: list[Box]
    opening: list[Box]
    lead: list[Piece]
    lead_direction: str | None
    rest: list[Piece]


def count_overlaps(marks: Sequence[Mark]) -> int:
    """Count the most mentions that cover any one place of a text."""
    steps = [step for a, b in _half_extents(marks) for step in ((a, 1), (b, -1))]
    return max(accumulate(change for _, change in sorted(steps)), default=0)


def lay_out(text: str, marks: Sequence[Mark]) -> Iterator[Run]:
    """Cut a line into runs, and give each run the boxes around it."""
    extents = _half_extents(marks)
    cuts = sorted({0, 2 * len(text) + 1, *(edge for extent in extents for edge in extent)})
    numbers = {cut: i for i, cut in enumerate(cuts)}
    boxes = [
        Box(
            mark,
            range(numbers[start], numbers[end]),
            _only_direction(text[mark.start : mark.end]),
            _write_tooltip(text, mark),
        )
        for mark, (start, end) in zip(marks, extents, strict=True)
    ]
    for i, around in enumerate(_assign_lanes(boxes, len(cuts) - 1)):
        start, end = cuts[i] // 2, cuts[i + 1] // 2
        opening = [box for box in around if box.runs.start == i]
        if start < end or opening or any(box.runs[-1] == i for box in around):
            middle = start + (_measure_lead(text[start:end], opening) if opening else 0)
            lead, rest = _cut(text, start, middle, around), _cut(text, middle, end, around)
            yield Run(i, around, opening, lead, _only_direction(text[start:middle]), rest)


def _write_tooltip(text: str, mark: Mark) -> str:
    parts = [mark.label, mark.subtype, mark.kind]
    parts.append(None if mark.score is None else f"score {mark.score:.3f}")
    parts.append(mark.head and f"head: {text[slice(*mark.head)]}")
    parts.append(mark.anchor and f"anchor: {text[slice(*mark.anchor)]}")
    return ", ".join(filter(None, parts))


def _half_extents(marks: Sequence[Mark]) -> list[tuple[int, int]]:
    """Give offsets in half characters, so that an empty mention has a run of its own."""
    return [(2 * a + 1, 2 * b) if a < b else (2 * a, 2 * a + 1) for a, b, *_ in marks]


def _assign_lanes(boxes: list[Box], n_runs: int) -> list[list[Box]]:
    """List each run's boxes. A box takes the first free lane beyond the boxes inside it."""
    around: list[list[Box]] = [[] for _ in range(n_runs)]
    # The shortest box goes first. Of equal extents, the first goes last and is outermost.
    for box in reversed(sorted(boxes, key=lambda box: -len(box.runs))):  # noqa: C413
        overlapping = {other for i in box.runs for other in around[i]}
        inner = [o.lane for o in overlapping if o.runs[0] in box.runs and o.runs[-1] in box.runs]
        taken = {other.lane for other in overlapping}
        box.lane = next(n for n in count(max(inner, default=0) + 1) if n not in taken)
        for i in box.runs:
            around[i].append(box)
    return [sorted(some, key=lambda box: -box.lane) for some in around]


def _measure_lead(text: str, opening: list[Box]) -> int:
    """Count the characters of whole words, in one direction, that are about as wide as the tags."""
    tags = (f"{box.mark.label} {box.mark.subtype or ''}" for box in opening)
    wanted = 1 + max(map(len, tags)) + 4 * any(box.mark.score is not None for box in opening)
    end = width = 0
    for i, character in enumerate(text):
        is_wide = east_asian_width(character) == "W"
        if character.isspace() or is_wide:
            end = len(text[:i].rstrip())
        if character in "\n\r" or len(set(_list_directions(text[: i + 1]))) > 1:
            return end
        if (character.isspace() or is_wide) and width >= wanted:
            return end
        if i >= _LONGEST_LEAD and not category(character).startswith("M"):
            return end or i
        width += 2 if is_wide else 1
    return len(text)


def _cut(text: str, start: int, end: int, boxes: list[Box]) -> list[Piece]:
    heads = [(box, box.mark.head) for box in boxes if box.mark.head]
    edges = {start, end, *(edge for _, head in heads for edge in head if start < edge < end)}
    return [
        Piece(text[a:b], [box for box, head in heads if head[0] <= a < head[1]])
        for a, b in pairwise(sorted(edges))
    ]


def _only_direction(text: str) -> str | None:
    directions = set(_list_directions(text))
    return directions.pop() if len(directions) == 1 else None


def split_lines(text: str, marks: Sequence[Mark]) -> Iterator[tuple[str, list[Mark]]]:
    """Yield each line with its mentions. Lines that a mention joins are yielded as one."""
    text, starts = show_controls(text), [0]
    for cut in uncrossed([match.end() for match in _BREAKS.finditer(text)], marks):
        length, is_stop = cut - starts[-1], text[cut - 2] in ".!?\u061f" or text[cut - 1] != " "
        longest = _LONG_LINE if is_stop else 2 * _LONG_LINE
        if cut < len(text) and (text[cut - 1] == "\n" or length > longest):
            starts.append(cut)
    ends = [*starts[1:], len(text)]
    for start, end, inside in zip(starts, ends, divide(marks, starts), strict=True):
        yield text[start:end], inside


def show_controls(text: str) -> str:
    """Replace each control character with its picture, so that the text keeps its length."""
    return text.translate(_CONTROLS)


def _list_directions(text: str) -> list[str]:
    """List "ltr" or "rtl" for each character that has a direction of its own."""
    return [_DIRECTIONS[kind] for kind in map(bidirectional, text) if kind in _DIRECTIONS]


def line_direction(text: str) -> str:
    """Give "rtl" if a line's first letter, or over two thirds of its letters, run right to left."""
    letters = [] if text.isascii() else _list_directions(text)
    is_rtl = letters[:1] == ["rtl"] or letters.count("rtl") > 2 * letters.count("ltr")
    return "rtl" if is_rtl else "ltr"
