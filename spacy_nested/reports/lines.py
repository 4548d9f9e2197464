"""Cuts a text into the blocks of a page, and finds which way each is written."""

import re
from collections.abc import Iterator, Sequence
from unicodedata import bidirectional

from ..annotations.marks import Mark, divide, uncrossed

# A browser lays out a block as a whole, so a longer one is cut, at a full stop if one comes soon.
_LONG_LINE = 4000
_BREAKS = re.compile(r"\n|[.!?\u061f] +|[\u3002\uff01\uff1f]| +")
# A browser would drop or hide these. Each becomes its picture, so that offsets stay as they are.
_CONTROLS = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n\r"}
_DIRECTIONS = {"L": "ltr", "R": "rtl", "AL": "rtl"}


def split_lines(text: str, marks: Sequence[Mark]) -> Iterator[tuple[str, list[Mark]]]:
    """Each line with its mentions. A mention that holds a line break keeps its lines together."""
    text, starts = text.translate(_CONTROLS), [0]
    for cut in uncrossed([match.end() for match in _BREAKS.finditer(text)], marks):
        length, is_stop = cut - starts[-1], text[cut - 2] in ".!?\u061f" or text[cut - 1] != " "
        if cut < len(text) and (text[cut - 1] == "\n" or length > _LONG_LINE * (2 - is_stop)):
            starts.append(cut)
    ends = [*starts[1:], len(text)]
    for start, end, inside in zip(starts, ends, divide(marks, starts), strict=True):
        yield text[start:end], inside


def letter_directions(text: str) -> list[str]:
    """For each character that has a direction of its own, "ltr" or "rtl"."""
    return [_DIRECTIONS[kind] for kind in map(bidirectional, text) if kind in _DIRECTIONS]


def line_direction(text: str) -> str:
    """Right to left if the first letter is, or nearly all are, as after a Latin name."""
    letters = [] if text.isascii() else letter_directions(text)
    is_rtl = letters[:1] == ["rtl"] or letters.count("rtl") > 2 * letters.count("ltr")
    return "rtl" if is_rtl else "ltr"
