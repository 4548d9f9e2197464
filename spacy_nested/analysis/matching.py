"""Holds one document's gold mentions and predictions side by side."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from spacy.scorer import PRFScore
from spacy.tokens import Doc
from spacy.training import Example

from ..spans.groups import read_marks
from ..spans.mentions import Mark, MentionKey, find_depths
from ..spans.offsets import project_spans, text_of
from ..spans.scorer import gold_coverage
from ..spans.text.sentences import sentence_words


class Words:
    """Holds the character offsets of a text's words: its tokens other than white space."""

    def __init__(self, spans: list[MentionKey]) -> None:
        self.starts = [span.start for span in spans]
        self.ends = [span.end for span in spans]

    def under(self, span: MentionKey) -> range:
        """Give the indices of the words that a span touches."""
        return range(bisect_right(self.ends, span.start), bisect_left(self.starts, span.end))


class Case:
    """A case holds one document's gold mentions and the predictions for it.

    All offsets count characters of the text that the pipeline saw. `gold` and `found` map each span
    to its `Mark`, and `found` holds only the predictions that the annotation can judge.
    """

    def __init__(self, example: Example, found: Iterable[Mark], *, spans_key: str, id_: Any):
        self.example = example
        self.id = id_
        self.text = text_of(example.predicted)
        self.gold = _read_gold(example, spans_key)
        self.coverage = gold_coverage(example, spans_key)
        predicted = {mark.key: mark for mark in found}
        self.found = {span: mark for span, mark in predicted.items() if self.can_judge(span)}
        self.n_unjudged = len(predicted) - len(self.found)

    def can_judge(self, span: MentionKey) -> bool:
        """Tell whether the annotation, which may be partial, says if this is a mention."""
        return span in self.gold or self.coverage.covers(*span)

    @property
    def spans(self) -> set[MentionKey]:
        """The gold mentions and the predictions together."""
        return self.gold.keys() | self.found.keys()

    @cached_property
    def errors(self) -> list["Error"]:
        return classify_errors(set(self.gold), set(self.found))

    @cached_property
    def words(self) -> Words:
        """The words as the corpus has them, so that every pipeline is measured with the same."""
        return Words(project_spans(self.example, list_words(self.example.reference)))

    @cached_property
    def sentence_starts(self) -> list[int]:
        """The offsets of the corpus's sentences, or else of guessed ones. The first is 0."""
        doc = self.example.reference
        firsts = [doc[int(words[0])] for words in sentence_words(doc)[1:]]
        spans = [MentionKey(token.idx, token.idx + len(token), "") for token in firsts]
        return [0, *(span.start for span in project_spans(self.example, spans))]

    def sentence_of(self, span: MentionKey) -> int:
        """Give the index of the sentence in which a span starts."""
        return bisect_right(self.sentence_starts, span.start) - 1

    @cached_property
    def depths(self) -> dict[MentionKey, int]:
        """The depth of each gold mention in the gold, and of each other one in the predictions."""
        depths: dict[MentionKey, int] = {}
        for spans in (sorted(self.found), sorted(self.gold)):
            depths.update(zip(spans, find_depths([span[:2] for span in spans]), strict=True))
        return depths

    def count(self, spans: Iterable[MentionKey]) -> PRFScore:
        """Count the correct, wrong and missed mentions among some of the document's `spans`."""
        sides = [(span in self.gold, span in self.found) for span in spans]
        tp, fp, fn = map(sides.count, [(True, True), (False, True), (True, False)])
        return PRFScore(tp=tp, fp=fp, fn=fn)


def list_words(doc: Doc) -> list[MentionKey]:
    """List the offsets of a Doc's tokens other than white space."""
    return [MentionKey(t.idx, t.idx + len(t), "") for t in doc if not t.is_space]


def figures(score: PRFScore) -> dict[str, Any]:
    """Give precision, recall and F1 with the counts behind them, under the report's keys."""
    return {
        **score.to_dict(),
        "n_gold": score.tp + score.fn,
        "n_predicted": score.tp + score.fp,
        "n_correct": score.tp,
    }


def _read_gold(example: Example, spans_key: str) -> dict[MentionKey, Mark]:
    marks = read_marks(example.reference.spans[spans_key])
    # Projection reorders the spans, so each carries its index in place of its label.
    numbered = sorted(MentionKey(mark.start, mark.end, str(i)) for i, mark in enumerate(marks))
    gold = {}
    for start, end, number in project_spans(example, numbered):
        mark = marks[int(number)]
        gold[MentionKey(start, end, mark.label)] = Mark(start, end, mark.label, kind=mark.kind)
    return gold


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
