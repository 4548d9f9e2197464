"""Defines the options for reading annotated files, and for making Docs of their records."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from .labels import LabelMap
from .ranges import RangeRule


class Ends(StrEnum):
    """Whether an end offset points after a mention or at its last unit."""

    EXCLUSIVE = "exclusive"
    INCLUSIVE = "inclusive"


class Units(StrEnum):
    """What a file's character offsets count."""

    CHARACTERS = "characters"
    UTF16 = "utf-16"


class Crlf(StrEnum):
    """How many characters a CRLF line end counts as."""

    ONE = "1"
    TWO = "2"


class Empty(StrEnum):
    """What a document without any mention means."""

    ANNOTATED = "annotated"
    UNANNOTATED = "unannotated"


class Discontinuous(StrEnum):
    """What becomes of a mention with gaps."""

    SPAN = "span"
    PIECES = "pieces"
    DROP = "drop"


class Misaligned(StrEnum):
    """What becomes of a mention that starts or ends inside a token."""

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
