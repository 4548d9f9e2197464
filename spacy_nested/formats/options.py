"""The options that say how annotated files are read, and how their records become Docs."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from .labels import LabelMap
from .ranges import RangeRule


class Ends(StrEnum):
    EXCLUSIVE = "exclusive"
    INCLUSIVE = "inclusive"


class Units(StrEnum):
    CHARACTERS = "characters"
    UTF16 = "utf-16"


class Crlf(StrEnum):
    ONE = "1"
    TWO = "2"


class Empty(StrEnum):
    ANNOTATED = "annotated"
    UNANNOTATED = "unannotated"


class Discontinuous(StrEnum):
    SPAN = "span"
    PIECES = "pieces"
    DROP = "drop"


class Misaligned(StrEnum):
    SPLIT = "split"
    EXPAND = "expand"
    DROP = "drop"


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The options that choose files, and that readers act on. None leaves it to the format."""

    format: str | None = None
    encoding: str | None = None
    ids: Path | None = None
    text_field: str | None = None
    layer: str | None = None
    annotators: tuple[str, ...] = ()
    tag_names: tuple[str, ...] = ()
    heads: bool = False
    ends: Ends | None = None
    units: Units | None = None
    crlf: Crlf | None = None
    empty: Empty | None = None

    def exclusive_end(self, end: int, usual: Ends = Ends.EXCLUSIVE) -> int:
        """Make an end offset exclusive. `usual` is what the file's format defines."""
        return end + 1 if (self.ends or usual) == Ends.INCLUSIVE else end


@dataclass(frozen=True, kw_only=True)
class DocOptions:
    """The options that apply to the records of every format."""

    labels: LabelMap = field(default_factory=LabelMap)
    annotated_labels: tuple[str, ...] | None = None
    annotated_ranges: RangeRule | None = None
    discontinuous: Discontinuous = Discontinuous.SPAN
    misaligned: Misaligned = Misaligned.SPLIT
    pretokenized: bool = False  # white space lies between tokens, and a sentence on each line
