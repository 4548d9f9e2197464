"""Checks character offsets against the text that an annotation quotes.

Tools differ in what they count, and editors change line ends afterwards. So several readings are
tried, and a document is accepted under the first one that fits all of its quotations.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ..errors import FormatError, quote
from ..files import LINE_END, File
from .record import Annotation, Extent

_WIDE = re.compile("[\U00010000-\U0010ffff]")


class RawMention(NamedTuple):
    """A mention whose offsets have yet to be checked against the text."""

    place: str
    label: str
    pieces: list[Extent]
    quoted: str | None = None  # the mention's text, if the file repeats it
    kind: str | None = None
    score: float | None = None


def remove_white_space(text: str) -> str:
    """Remove all white space, since tools flatten and trim the text that they quote."""
    return "".join(text.split())


def fits(text: str, raw: RawMention, normalize: Callable[[str], str] = remove_white_space) -> bool:
    """Tell whether a mention lies within the text, and selects the words that it quotes."""
    if not all(0 <= start <= end <= len(text) for start, end in raw.pieces):
        return False
    return not raw.quoted or normalize(_select(text, raw)) == normalize(raw.quoted)


def check_offsets(
    texts: Iterable[str],
    raw_mentions: Sequence[RawMention],
    *,
    normalize: Callable[[str], str] = remove_white_space,
    repair: Callable[[str, RawMention], Iterable[RawMention]] = lambda text, raw: (),
) -> tuple[str, list[Annotation], int]:
    """Choose the first of the texts that all the mentions fit, or raise an error about one of them.

    Return that text, its mentions, and the number that fit only after `repair` moved them.
    """
    failures = []
    for text, reading in _readings(texts, raw_mentions):
        mentions, misfits, n_repaired = [], [], 0
        for raw in reading:
            if not fits(text, raw, normalize):
                better = next((c for c in repair(text, raw) if fits(text, c, normalize)), None)
                if better is None:
                    misfits.append(raw)
                    continue
                raw, n_repaired = better, n_repaired + 1
            mentions.append(Annotation(raw.label, raw.pieces, raw.kind, raw.score))
        if not misfits:
            return text, mentions, n_repaired
        failures.append((text, misfits))
    text, (raw, *_) = min(failures, key=lambda failure: len(failure[1]))
    if fits(text, raw._replace(quoted=None)):
        problem = f"the offsets select {quote(_select(text, raw))}, not {quote(raw.quoted)}"
    else:
        start, end = raw.pieces[-1]
        problem = f"the offsets {start} to {end} do not fit a text of {len(text)} characters"
    raise FormatError(
        f"{raw.place}: {problem}. Correct them, or restore the text that was annotated."
    )


def list_text_forms(file: File) -> list[str]:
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
    texts: Iterable[str], raw_mentions: Sequence[RawMention]
) -> Iterator[tuple[str, Sequence[RawMention]]]:
    """Yield each text with the offsets as given, and again with them read as UTF-16 units."""
    for text in texts:
        yield text, raw_mentions
        if all(raw.quoted for raw in raw_mentions):
            at = from_utf16(text)
            yield (
                text,
                [c._replace(pieces=[(at(s), at(e)) for s, e in c.pieces]) for c in raw_mentions],
            )


def _select(text: str, raw: RawMention) -> str:
    return " ".join(text[start:end] for start, end in raw.pieces)
