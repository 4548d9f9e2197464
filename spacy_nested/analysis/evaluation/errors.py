"""Sorts errors into types, by pairing wrong predictions with gold mentions that were missed."""

from collections.abc import Iterator
from typing import NamedTuple

from ...spans.mentions import MentionKey

ERROR_TYPES = ("boundary", "label", "missed", "spurious")


class Error(NamedTuple):
    """A gold mention that was not found, a wrong prediction, or a pair of the two."""

    type: str
    gold: MentionKey | None
    found: MentionKey | None

    @property
    def span(self) -> MentionKey:
        """The gold mention or, if the error is a spurious one, the prediction."""
        span = self.gold or self.found
        assert span is not None
        return span


def classify_errors(gold: set[MentionKey], found: set[MentionKey]) -> list[Error]:
    """List the errors of one document. A mention is part of at most one.

    The pairs that overlap most are made first, so a label error comes before any boundary error.
    """
    missed, spurious = gold - found, found - gold
    errors = []
    for _, gold_span, found_span in sorted(_near_misses(missed, spurious)):
        if gold_span in missed and found_span in spurious:
            errors.append(
                Error(
                    "label" if gold_span[:2] == found_span[:2] else "boundary",
                    gold_span,
                    found_span,
                )
            )
            missed.remove(gold_span)
            spurious.remove(found_span)
    errors += [Error("missed", span, None) for span in sorted(missed)]
    return errors + [Error("spurious", None, span) for span in sorted(spurious)]


def _near_misses(
    missed: set[MentionKey], spurious: set[MentionKey]
) -> Iterator[tuple[float, MentionKey, MentionKey]]:
    """Yield (distance, gold, prediction) for overlapping pairs with one extent or one label.

    The distance is the share of the pair's characters that only one of the two covers.
    """
    still_open: list[MentionKey] = []
    for b in sorted(missed | spurious):
        still_open = [a for a in still_open if a.end > b.start]
        for a in still_open:
            shared = min(a.end, b.end) - b.start
            if shared and (a in missed) != (b in missed) and (a[:2] == b[:2] or a.label == b.label):
                distance = 1 - shared / (max(a.end, b.end) - a.start)
                yield (distance, a, b) if a in missed else (distance, b, a)
        still_open.append(b)
