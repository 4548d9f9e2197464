"""Implements --annotated-ranges, which says how much of each text was read."""

import re
from dataclasses import dataclass

from ..errors import FormatError, quote
from .record import Extent, Record

_RANGE = re.compile(r"\s*(\d{1,12})%?\s*-\s*(\d{1,12})(%?)\s*")


@dataclass(frozen=True)
class RangeRule:
    """Finds the annotated ranges of a document. With no field set, they end at its last mention."""

    marker: str | None = None  # the label of the spans that mark the ranges
    characters: tuple[Extent, ...] = ()
    percentages: tuple[Extent, ...] = ()

    @classmethod
    def parse(cls, option: str) -> "RangeRule":
        """Read "to-last-mention", "label=READ", or ranges such as "0-500,900-1200" or "0-40%"."""
        if option == "to-last-mention":
            return cls()
        if marker := re.fullmatch(r"label=(.+)", option):
            return cls(marker=marker[1].strip())
        characters: list[Extent] = []
        percentages: list[Extent] = []
        for entry in option.split(","):
            match = _RANGE.fullmatch(entry)
            if match is None or int(match[1]) >= int(match[2]):
                raise FormatError(
                    f"--annotated-ranges has the entry {quote(entry)}. Give to-last-mention, "
                    "label=NAME, or ranges such as 0-500,900-1200 or 0-40%."
                )
            (percentages if match[3] else characters).append((int(match[1]), int(match[2])))
        return cls(None, tuple(characters), tuple(percentages))

    def find(self, record: Record) -> tuple[Extent, ...]:
        """Return the record's annotated ranges, in characters."""
        mentions, length = record.mentions or [], len(record.text)
        if self.marker is not None:
            return tuple(p for m in mentions if m.label == self.marker for p in m.pieces)
        ranges = [(a * length // 100, b * length // 100) for a, b in self.percentages]
        ranges += self.characters
        ranges = ranges or [(0, max((mention.end for mention in mentions), default=0))]
        return tuple((start, min(end, length)) for start, end in ranges if start < min(end, length))
