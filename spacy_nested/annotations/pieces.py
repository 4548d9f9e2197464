"""Cuts a long example into shorter ones, keeping every span."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy
from spacy.tokens import Doc, Span
from spacy.training import Example

from .sentences import sentence_words


def cut_example(example: Example, max_length: int) -> Iterator[Example]:
    """Runs of whole sentences of at most `max_length` tokens. Both Docs have the same text.

    The sentences are those that the component would read. A piece is longer where one sentence
    is, or where a gold span crosses the boundary.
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
    attrs = list(doc._get_array_attrs())
    array = doc.to_array(attrs)
    pieces = [
        doc[start:end].as_doc(array_head=attrs, array=array)  # type: ignore[call-arg]
        for start, end in pairwise(cuts)
    ]
    for key, group in doc.spans.items():
        for piece in pieces:
            piece.spans[key] = []
        for span in group:
            i = min(bisect_right(cuts, span.start), len(pieces)) - 1
            start, end = span.start - cuts[i], span.end - cuts[i]
            moved = Span(pieces[i], start, end, span.label, kb_id=span.kb_id, span_id=span.id)
            pieces[i].spans[key].append(moved)
    return pieces
