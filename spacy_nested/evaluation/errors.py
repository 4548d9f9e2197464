"""Errors by kind: each wrong prediction is paired with at most one gold mention that was missed."""

from collections.abc import Iterator
from typing import NamedTuple

from ..annotations.offsets import CharSpan

KINDS = ("boundary", "label", "missed", "spurious")


class Error(NamedTuple):
    kind: str
    gold: CharSpan | None
    found: CharSpan | None


def classify_errors(gold: set[CharSpan], found: set[CharSpan]) -> list[Error]:
    """The pairs that overlap most are made first, so a label error before any boundary error."""
    missed, spurious = gold - found, found - gold
    errors = []
    for _, wanted, given in sorted(_near_misses(missed, spurious)):
        if wanted in missed and given in spurious:
            errors.append(Error("label" if wanted[:2] == given[:2] else "boundary", wanted, given))
            missed.remove(wanted)
            spurious.remove(given)
    errors += [Error("missed", span, None) for span in sorted(missed)]
    return errors + [Error("spurious", None, span) for span in sorted(spurious)]


def _near_misses(
    missed: set[CharSpan], spurious: set[CharSpan]
) -> Iterator[tuple[float, CharSpan, CharSpan]]:
    """Overlapping pairs with one extent or one label, after the share that they do not share."""
    still_open: list[CharSpan] = []
    for b in sorted(missed | spurious):
        still_open = [a for a in still_open if a.end > b.start]
        for a in still_open:
            shared = min(a.end, b.end) - b.start
            if shared and (a in missed) != (b in missed) and (a[:2] == b[:2] or a.label == b.label):
                distance = 1 - shared / (max(a.end, b.end) - a.start)
                yield (distance, a, b) if a in missed else (distance, b, a)
        still_open.append(b)
