"""Cuts a long example into shorter ones, keeping every span."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy
from spacy.attrs import DEP, HEAD, IDS, SENT_START
from spacy.tokens import Doc, Span, SpanGroup
from spacy.training import Example

from .coverage import Coverage
from .groups import GOLD_ATTRS, read_attr, require_whole_attrs
from .offsets import text_of
from .text.sentences import sentence_words

# The annotations of a token that are copied, besides either its parse or its sentence mark.
_NAMES = ("TAG", "POS", "MORPH", "LEMMA", "NORM", "ENT_IOB", "ENT_TYPE", "ENT_KB_ID", "ENT_ID")
_ATTRS = [IDS[name] for name in _NAMES]


def cut_example(example: Example, max_length: int) -> Iterator[Example]:
    """Cut an example, whose Docs have the same text, into runs of at most `max_length` tokens.

    A piece holds whole sentences, as the component would read them. It is longer where one
    sentence is, or where a gold span crosses the boundary.
    """
    predicted, reference = example.predicted, example.reference
    inside_span = numpy.zeros(len(reference) + 1, dtype=bool)
    for spans in (reference.ents, *reference.spans.values()):
        for span in spans:
            inside_span[span.start + 1 : span.end] = True
    free = {token.idx: token.i for token in reference if not inside_span[token.i]}

    starts = [predicted[int(sentence[0])] for sentence in sentence_words(predicted)[1:]]
    options = [(token.i, free[token.idx]) for token in starts if token.idx in free]
    options.append((len(predicted), len(reference)))
    cuts = [(0, 0)]
    for option, following in pairwise(options):
        if following[0] - cuts[-1][0] > max_length:
            cuts.append(option)
    if len(cuts) == 1:
        yield example
        return
    predicted_cuts, reference_cuts = zip(*cuts, options[-1], strict=True)
    yield from map(
        Example, _cut_doc(predicted, predicted_cuts), _cut_doc(reference, reference_cuts)
    )


def _cut_doc(doc: Doc, cuts: Sequence[int]) -> list[Doc]:
    # Without the array, `as_doc` would export the whole Doc again for each piece.
    attrs: Any = [*_ATTRS, *((HEAD, DEP) if doc.has_annotation("DEP") else (SENT_START,))]
    array = doc.to_array(attrs)
    pieces = [
        doc[start:end].as_doc(array_head=attrs, array=array)  # type: ignore[call-arg]
        for start, end in pairwise(cuts)
    ]
    for key, group in doc.spans.items():
        require_whole_attrs(group)
        columns = {name: read_attr(group, name) for name in GOLD_ATTRS if name in group.attrs}
        rows: list[list[int]] = [[] for _ in pieces]
        for row, span in enumerate(group):
            rows[min(bisect_right(cuts, span.start), len(pieces)) - 1].append(row)
        for piece, first, some in zip(pieces, cuts, rows, strict=False):
            piece.spans[key] = _cut_group(group, columns, some, piece, first)
    return pieces


def _cut_group(
    group: SpanGroup, columns: dict[str, list[Any]], rows: list[int], piece: Doc, first: int
) -> SpanGroup:
    """Move these rows of a group, with their attributes, to the piece that starts at `first`."""
    spans = [
        Span(piece, s.start - first, s.end - first, s.label, kb_id=s.kb_id, span_id=s.id)
        for s in map(group.__getitem__, rows)
    ]
    coverage = Coverage.of(group)
    if coverage.ranges is not None:
        zero, length = group.doc[first].idx, len(text_of(piece))
        clipped = ((max(a - zero, 0), min(b - zero, length)) for a, b in coverage.ranges)
        coverage = replace(coverage, ranges=tuple((a, b) for a, b in clipped if a < b))
    attrs = coverage.as_attrs()
    attrs |= {name: [values[row] for row in rows] for name, values in columns.items()}
    if "heads" in attrs:
        attrs["heads"] = [head and (head[0] - first, head[1] - first) for head in attrs["heads"]]
    return SpanGroup(piece, name=group.name, attrs=attrs, spans=spans)
