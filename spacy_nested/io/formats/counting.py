"""Works out how a tool counted its offsets, in files that do not quote their mentions.

A browser counts an emoji as two UTF-16 units, and may count CRLF as one character. A wrong count
shows in mentions that start or end inside words.
"""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from ...spans.text.tokenizer import UNSPACED
from ..errors import FormatError, quote
from .offsets import RawMention, from_utf16
from .options import Crlf, ReadOptions, Units
from .record import Extent

_TWO_LETTERS = re.compile(rf"[^\W_{UNSPACED}]{{2}}")


class Count(NamedTuple):
    """One way of counting offsets: its unit, and the length of a CRLF line end."""

    units: Units
    crlf: Crlf


def recount(
    documents: Sequence[tuple[str, list[RawMention]]], options: ReadOptions
) -> list[list[RawMention]]:
    """Convert the offsets of one file's texts and mentions to characters.

    A count that fits all of a text's mentions wins, and after that the one that fits most in the
    file. A tie goes to UTF-16. A tie between the two counts of CRLF is an error.
    """
    units = [options.units] if options.units else [Units.UTF16, Units.CHARACTERS]
    counts = [Count(*pair) for pair in product(units, [options.crlf] if options.crlf else Crlf)]
    readings = [
        {c: _convert(text, raw_mentions, c) for c in counts} for text, raw_mentions in documents
    ]
    misfits = [
        {count: _count_misfits(text, raw_mentions) for count, raw_mentions in some.items()}
        for (text, _), some in zip(documents, readings, strict=True)
    ]
    totals = {count: sum(some[count] for some in misfits) for count in counts}
    chosen = []
    for (text, _), some, own in zip(documents, readings, misfits, strict=True):
        fitting = [count for count in counts if not own[count]] or counts
        fewest = min(totals[count] for count in fitting)
        best, *others = (count for count in fitting if totals[count] == fewest)
        for other in others:
            if other.units == best.units:
                _check_same(text, some[best], some[other])
        chosen.append(some[best])
    return chosen


def _convert(text: str, raw_mentions: list[RawMention], count: Count) -> list[RawMention]:
    seen = text.replace("\r\n", "\n") if count.crlf == Crlf.ONE else text
    to_character = from_utf16(seen) if count.units == Units.UTF16 else int
    breaks = carriage_returns(text) if count.crlf == Crlf.ONE else []

    def move(offset: int) -> int:
        return to_character(offset) + bisect_left(breaks, to_character(offset))

    return [
        c._replace(pieces=[(move(start), move(end)) for start, end in c.pieces])
        for c in raw_mentions
    ]


def carriage_returns(text: str) -> list[int]:
    """List where each CRLF stands in the text once all of them are replaced by LF."""
    return [match.start() - i for i, match in enumerate(re.finditer("\r\n", text))]


def _count_misfits(text: str, raw_mentions: list[RawMention]) -> int:
    """Count the mentions' pieces that do not start and end at word boundaries."""
    return len([piece for raw in raw_mentions for piece in raw.pieces if not _fits(text, piece)])


def _fits(text: str, extent: Extent) -> bool:
    start, end = extent
    if not 0 <= start < end <= len(text) or text[start].isspace() or text[end - 1].isspace():
        return False
    return not any(_TWO_LETTERS.match(text, edge - 1) for edge in extent if edge > 0)


def _check_same(text: str, once: list[RawMention], twice: list[RawMention]) -> None:
    """Raise an error if the two ways of counting CRLF select different mentions."""
    for first, second in zip(once, twice, strict=True):
        if first.pieces != second.pieces:
            one, two = (quote(text[slice(*raw.pieces[0])]) for raw in (first, second))
            raise FormatError(
                f"{first.place}: the text has CRLF line ends, and nothing tells whether each was "
                f"counted as one character or two. Pass --crlf 1 if this mention is {one}, or "
                f"--crlf 2 if it is {two}."
            )
