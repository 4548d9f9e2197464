"""Checks character offsets against the text that an annotation quotes.

Tools differ in what they count, and editors change line ends afterwards. So several readings are
tried, and a document is accepted under the first one that fits all of its quotations.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ..inputs.encoding import LINE_END
from ..inputs.errors import FormatError, quote
from ..inputs.files import File
from .record import Annotation, Extent

_WIDE = re.compile("[\U00010000-\U0010ffff]")


class Claim(NamedTuple):
    """A mention whose offsets have yet to be checked against the text."""

    place: str
    label: str
    pieces: list[Extent]
    quoted: str | None = None  # the mention's text, if the file repeats it
    kind: str | None = None
    score: float | None = None


def squeeze(text: str) -> str:
    """Remove all white space, since tools flatten and trim the text that they quote."""
    return "".join(text.split())


def fits(text: str, claim: Claim, normalize: Callable[[str], str] = squeeze) -> bool:
    if not all(0 <= start <= end <= len(text) for start, end in claim.pieces):
        return False
    return not claim.quoted or normalize(_select(text, claim)) == normalize(claim.quoted)


def settle(
    texts: Iterable[str],
    claims: Sequence[Claim],
    *,
    normalize: Callable[[str], str] = squeeze,
    repair: Callable[[str, Claim], Iterable[Claim]] = lambda text, claim: (),
) -> tuple[str, list[Annotation], int]:
    """Choose the first of the texts that all the claims fit, or raise an error about one of them.

    Give that text, its mentions, and how many of them fit only as `repair` proposed.
    """
    failures = []
    for text, reading in _readings(texts, claims):
        mentions, misfits, n_repaired = [], [], 0
        for claim in reading:
            if not fits(text, claim, normalize):
                better = next((c for c in repair(text, claim) if fits(text, c, normalize)), None)
                if better is None:
                    misfits.append(claim)
                    continue
                claim, n_repaired = better, n_repaired + 1
            mentions.append(Annotation(claim.label, claim.pieces, claim.kind, claim.score))
        if not misfits:
            return text, mentions, n_repaired
        failures.append((text, misfits))
    text, (claim, *_) = min(failures, key=lambda failure: len(failure[1]))
    if fits(text, claim._replace(quoted=None)):
        problem = f"the offsets select {quote(_select(text, claim))}, not {quote(claim.quoted)}"
    else:
        start, end = claim.pieces[-1]
        problem = f"the offsets {start} to {end} do not fit a text of {len(text)} characters"
    raise FormatError(
        f"{claim.place}: {problem}. Correct them, or restore the text that was annotated."
    )


def as_annotated(file: File) -> list[str]:
    """List the forms that a text file may have had when its offsets were counted."""
    saved = file.read()
    unix = LINE_END.sub("\n", saved)
    forms = list(dict.fromkeys([unix, saved, unix.replace("\n", "\r\n")]))
    # A tool that counted the byte-order mark saw one more character at the start.
    return [*forms, *(" " + form for form in forms if file.has_byte_order_mark())]


def from_utf16(text: str) -> Callable[[int], int]:
    """Make a function from offsets in UTF-16 units, where an emoji counts twice, to characters."""
    positions = [match.start() + i for i, match in enumerate(_WIDE.finditer(text))]
    return lambda offset: offset - bisect_left(positions, offset)


def to_utf16(text: str) -> Callable[[int], int]:
    """Make a function from offsets in characters to UTF-16 units."""
    positions = [match.start() for match in _WIDE.finditer(text)]
    return lambda offset: offset + bisect_left(positions, offset)


def _readings(
    texts: Iterable[str], claims: Sequence[Claim]
) -> Iterator[tuple[str, Sequence[Claim]]]:
    for text in texts:
        yield text, claims
        if all(claim.quoted for claim in claims):
            at = from_utf16(text)
            yield text, [c._replace(pieces=[(at(s), at(e)) for s, e in c.pieces]) for c in claims]


def _select(text: str, claim: Claim) -> str:
    return " ".join(text[start:end] for start, end in claim.pieces)
