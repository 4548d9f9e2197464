"""What every reader yields, and how it reports trouble."""

from dataclasses import dataclass, field

from ..annotations.offsets import CharSpan


class FormatError(ValueError):
    """Input that cannot be read. The message names the place and the fix."""


@dataclass
class Record:
    """A document. `changes` has an entry, saying why, for each mention that was altered."""

    id: str
    text: str
    spans: list[CharSpan]
    changes: list[str] = field(default_factory=list)
