"""Aligns gold spans to the predicted Doc's segments, and accounts for each one that is lost."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

from spacy.attrs import IDX, LENGTH
from spacy.training import Example

from ..mentions import Mention
from .offsets import CharSpan, gold_char_spans, text_of, trim
from .segments import Segment, cut_windows
from .sentences import sentence_words

Representable = Callable[[Sequence[Mention], int], list[Mention]]


class Cause(Enum):
    """Why a gold span is not learned as it was given."""

    UNLABELLED = auto()
    BLANK = auto()
    INSIDE_TOKEN = auto()
    ACROSS_SENTENCES = auto()
    OVER_WINDOW = auto()
    UNREPRESENTABLE = auto()
    TRIMMED = auto()  # still learned, without the white space at its edges


class Alignment(NamedTuple):
    segments: list[tuple[Segment, list[Mention]]]
    n_gold: int
    problems: dict[CharSpan, Cause]


def align_gold(
    example: Example,
    *,
    spans_key: str,
    label_ids: Mapping[str, int],
    window: int,
    representable: Representable,
) -> Alignment:
    """Each segment of an annotated example with the mentions to learn in it."""
    spans = gold_char_spans(example, spans_key)
    problems: dict[CharSpan, Cause] = {}
    sources = _to_tokens(example, spans, label_ids, problems)

    sentences = sentence_words(example.predicted)
    firsts = [int(sentence[0]) for sentence in sentences]
    by_sentence = defaultdict(list)
    for mention, span in sorted(sources.items()):
        i = bisect_right(firsts, mention.start) - 1
        start, end = sentences[i].searchsorted(mention[:2])
        if mention.end - 1 > sentences[i][-1]:
            problems[span] = Cause.ACROSS_SENTENCES
        elif end - start > window:
            problems[span] = Cause.OVER_WINDOW
        else:
            by_sentence[i].append(mention)

    segments = []
    for i, sentence in enumerate(sentences):
        for segment in cut_windows(sentence, window):
            inside = segment.localize(by_sentence[i])
            learnable = representable(inside, len(segment.tokens))
            segments.append((segment, learnable))
            for start, end, label in filter(segment.owns, set(inside) - set(learnable)):
                lost = Mention(segment.tokens.item(start), segment.tokens.item(end - 1) + 1, label)
                problems[sources[lost]] = Cause.UNREPRESENTABLE
    return Alignment(segments, len(spans), problems)


def _to_tokens(
    example: Example,
    spans: Sequence[CharSpan],
    label_ids: Mapping[str, int],
    problems: dict[CharSpan, Cause],
) -> dict[Mention, CharSpan]:
    """The spans that fit the predicted tokens. The others are added to `problems`."""
    if not spans:
        return {}
    text = text_of(example.predicted)
    extents: Any = example.predicted.to_array([IDX, LENGTH]).reshape(-1, 2).tolist()
    starts, ends = {}, {}
    for i, (first, length) in enumerate(extents):
        start, end = first, first + length
        if text[start].isspace() or text[end - 1].isspace():
            start, end = trim(text, start, end)
        if start < end:
            starts[start], ends[end] = i, i + 1

    sources = {}
    for span in spans:
        start, end = trim(text, span.start, span.end)
        if not span.label:
            problems[span] = Cause.UNLABELLED
        elif start >= end:
            problems[span] = Cause.BLANK
        elif start not in starts or end not in ends:
            problems[span] = Cause.INSIDE_TOKEN
        else:
            if (start, end) != span[:2]:
                problems[span] = Cause.TRIMMED
            sources[Mention(starts[start], ends[end], label_ids[span.label])] = span
    return sources
