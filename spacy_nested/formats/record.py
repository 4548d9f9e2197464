"""What every reader is given, what it yields, and how it reports trouble."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from spacy.tokens import Doc

from ..inputs.errors import FormatError

Extent = tuple[int, int]

# The most mentions over one character. Past it, work would no longer be linear in the input.
MAX_DEPTH = 100


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The options of `convert` that readers act on."""

    lang: str = "en"
    heads: bool = False
    inclusive_ends: bool | None = None
    layer: str | None = None


class Annotation(NamedTuple):
    """A mention as the source gives it, in characters. A discontinuous one has several pieces."""

    label: str
    pieces: list[Extent]


class Word(NamedTuple):
    start: int
    end: int
    tag: str = ""
    pos: str = ""  # written to the Doc only if it is a universal tag


@dataclass
class Record:
    """A document. The counters are keyed by a cause, in words for the user."""

    id: str
    place: str
    text: str
    mentions: list[Annotation] | None  # None if nobody annotated the document
    words: list[Word] | None = None
    sentence_starts: list[int] | None = None
    doc: Doc | None = None  # where the source is a Doc already
    dropped: Counter[str] = field(default_factory=Counter)  # read, but not in `mentions`
    changed: Counter[str] = field(default_factory=Counter)
    notes: Counter[str] = field(default_factory=Counter)  # of things that are not mentions
    rejected: bool = False  # it is only counted, and not written


def too_deep(place: str) -> FormatError:
    return FormatError(
        f"{place}: more than the limit of {MAX_DEPTH} mentions lie over one word. Check them."
    )


def cover(pieces: list[Extent]) -> Extent:
    return min(pieces)[0], max(end for _, end in pieces)
