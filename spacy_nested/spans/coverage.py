"""How much of a document is annotated: for which labels, and in which ranges of its text."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from spacy.tokens import SpanGroup


@dataclass(frozen=True)
class Coverage:
    """The part of a document in which a missing mention means that there is no mention.

    `None` stands for all labels, or for the whole text. Ranges are character offsets.
    """

    labels: tuple[str, ...] | None = None
    ranges: tuple[tuple[int, int], ...] | None = None

    @classmethod
    def of(cls, group: SpanGroup) -> "Coverage":
        """Read the attributes `annotated_labels` and `annotated_ranges` of a gold span group."""
        labels, ranges = group.attrs.get("annotated_labels"), group.attrs.get("annotated_ranges")
        return cls(
            None if labels is None else tuple(labels),
            None if ranges is None else _merge(ranges),
        )

    @property
    def is_complete(self) -> bool:
        return self.labels is None and self.ranges is None

    def covers(self, start: int, end: int, label: str) -> bool:
        """Whether the annotation says if these characters are a mention with this label."""
        if self.labels is not None and label not in self.labels:
            return False
        return self.ranges is None or any(a <= start and end <= b for a, b in self.ranges)

    def move(self, place: Callable[[int, int], tuple[int, int]]) -> "Coverage":
        """Put each range where `place` says, given a start and an end."""
        return Coverage(self.labels, self.ranges and tuple(sorted(place(*r) for r in self.ranges)))

    def as_attrs(self) -> dict[str, Any]:
        """Give the coverage as attributes of a span group, which are also its keys in JSONL."""
        attrs: dict[str, Any] = {}
        if self.labels is not None:
            attrs["annotated_labels"] = list(self.labels)
        if self.ranges is not None:
            attrs["annotated_ranges"] = [list(extent) for extent in self.ranges]
        return attrs


def _merge(ranges: Iterable[Iterable[int]]) -> tuple[tuple[int, int], ...]:
    """Sort ranges, and join those that touch or overlap."""
    merged: list[tuple[int, int]] = []
    for start, end in sorted(map(tuple, ranges)):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(merged[-1][1], end)
        else:
            merged.append((start, end))
    return tuple(merged)
