"""Defines the document that every reader yields, as its source gives it."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from spacy.tokens import Doc

from ...spans.coverage import Coverage
from ..errors import FormatError

Extent = tuple[int, int]

# The most mentions over one character. Past it, work would no longer be linear in the input.
MAX_DEPTH = 100

# The LDC's names for the kinds of mention.
LDC_KINDS = {"NAM": "name", "NOM": "nominal", "PRO": "pronoun"}


class Annotation(NamedTuple):
    """A mention as its source gives it. A discontinuous one has several pieces."""

    label: str
    pieces: list[Extent]
    kind: str | None = None
    score: float | None = None
    anchor: Extent | None = None
    weight: float | None = None

    @property
    def start(self) -> int:
        return min(self.pieces)[0]

    @property
    def end(self) -> int:
        return max(end for _, end in self.pieces)

    def moved_to(self, start: int, end: int) -> "Annotation":
        """Return a copy of the mention that has this one extent."""
        return self._replace(pieces=[(start, end)])


class Word(NamedTuple):
    """A token that the source gives. Its offsets count characters."""

    start: int
    end: int
    tag: str = ""
    pos: str = ""  # written to the Doc only if it is a universal tag


@dataclass
class Record:
    """One document, with offsets in characters.

    The three counters tell the user what happened to it. Each key is a line of the summary.
    """

    id: str
    place: str
    text: str
    mentions: list[Annotation] | None  # None if nobody annotated the document
    words: list[Word] | None = None
    sentence_starts: list[int] | None = None
    coverage: Coverage = field(default_factory=Coverage)
    fields: dict[str, Any] = field(default_factory=dict)  # the other keys of a JSON record
    doc: Doc | None = None  # set if the source is a Doc already
    layer: str | None = None  # the span key under which that Doc has the mentions
    dropped: Counter[str] = field(default_factory=Counter)  # mentions read, but not in `mentions`
    changed: Counter[str] = field(default_factory=Counter)  # mentions altered
    notes: Counter[str] = field(default_factory=Counter)  # anything else
    left_out: bool = False  # such a record is counted in the summary, but makes no Doc


def too_deep(place: str) -> FormatError:
    """Make the error for a document whose mentions nest deeper than the limit."""
    return FormatError(
        f"{place}: more than the limit of {MAX_DEPTH} mentions lie over one word. Check them."
    )
