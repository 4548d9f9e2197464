"""Cuts a text into the blocks of a page, and finds which way each is written."""

import re
from collections.abc import Iterator, Sequence
from unicodedata import bidirectional

from ..spans.mentions import Mark, divide, uncrossed

# A browser lays out a block as a whole, so a longer one is cut, at a full stop if one comes soon.
_LONG_LINE = 4000
_BREAKS = re.compile(r"\n|[.!?\u061f] +|[\u3002\uff01\uff1f]| +")
# A browser would drop or hide these control characters.
_CONTROLS = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n\r"}
_DIRECTIONS = {"L": "ltr", "R": "rtl", "AL": "rtl"}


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


def letter_directions(text: str) -> list[str]:
    """List "ltr" or "rtl" for each character that has a direction of its own."""
    return [_DIRECTIONS[kind] for kind in map(bidirectional, text) if kind in _DIRECTIONS]


def line_direction(text: str) -> str:
    """Give "rtl" if a line's first letter, or over two thirds of its letters, run right to left."""
    letters = [] if text.isascii() else letter_directions(text)
    is_rtl = letters[:1] == ["rtl"] or letters.count("rtl") > 2 * letters.count("ltr")
    return "rtl" if is_rtl else "ltr"
