"""Reads the weights and kinds that a gold span group gives its mentions."""

from collections.abc import Sequence
from typing import Any

from spacy.tokens import SpanGroup
from spacy.training import Example

from .mentions import KINDS, Evidence
from .offsets import CharSpan, move_spans


def read_evidence(example: Example, spans_key: str) -> dict[CharSpan, Evidence]:
    """Give the distinct gold spans in order, in the offsets of the predicted Doc's text."""
    group = example.reference.spans[spans_key]
    spans = [CharSpan(span.start_char, span.end_char, span.label_) for span in group]
    weights, kinds = read_list(group, "weights"), read_list(group, "kinds")
    found = {}
    for span, weight, kind in zip(move_spans(example, spans), weights, kinds, strict=True):
        if not (weight is None or 0 <= weight <= 1) or kind not in (None, *KINDS):
            raise ValueError(
                f"The gold mention {example.text[span.start : span.end]!r} has the weight {weight} "
                f"and the kind {kind!r}. Give a weight from 0 to 1, and a kind that is None "
                f"or one of {KINDS}."
            )
        found[span] = Evidence(
            1.0 if weight is None else float(weight), None if kind is None else KINDS.index(kind)
        )
    return dict(sorted(found.items()))


def has_kinds(group: SpanGroup) -> bool:
    return any(kind is not None for kind in read_list(group, "kinds"))


def read_list(group: SpanGroup, name: str) -> Sequence[Any]:
    """Give a gold group's value for each of its spans, which is None if it has no such list."""
    values = group.attrs.get(name)
    if values is None:
        return [None] * len(group)
    if len(values) != len(group):
        raise ValueError(
            f"The gold span group of {group.doc.text[:40]!r} has {len(group)} spans but "
            f"{len(values)} {name}. Give attrs[{name!r}] one value for each span, or remove it."
        )
    return values
