"""One document's gold and predictions, side by side."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from spacy.scorer import PRFScore
from spacy.tokens import Doc
from spacy.training import Example

from ..annotations.marks import Mark
from ..annotations.offsets import CharSpan, gold_char_spans, project_spans, text_of
from ..annotations.sentences import sentence_words
from ..mentions import find_depths
from .errors import classify_errors


class Words:
    """Tokens other than white space, as character offsets."""

    def __init__(self, spans: list[CharSpan]) -> None:
        self.starts = [span.start for span in spans]
        self.ends = [span.end for span in spans]

    def under(self, span: CharSpan) -> range:
        """The indices of those that it touches."""
        return range(bisect_right(self.ends, span.start), bisect_left(self.starts, span.end))


class Case:
    """All offsets are characters of the text that the pipeline saw."""

    def __init__(self, example: Example, found: Iterable[Mark], *, spans_key: str, id_: str):
        self.example = example
        self.id = id_
        self.text = text_of(example.predicted)
        self.gold = set(gold_char_spans(example, spans_key))
        self.found = {mark.span: mark for mark in found}
        self.errors = classify_errors(self.gold, set(self.found))

    @cached_property
    def words(self) -> Words:
        """The corpus's, so that every pipeline is measured with the same."""
        return Words(project_spans(self.example, list_words(self.example.reference)))

    @cached_property
    def sentence_starts(self) -> list[int]:
        """The corpus's, or else a guess. The first is 0."""
        doc = self.example.reference
        firsts = [doc[int(words[0])] for words in sentence_words(doc)[1:]]
        spans = [CharSpan(token.idx, token.idx + len(token), "") for token in firsts]
        return [0, *(span.start for span in project_spans(self.example, spans))]

    def sentence_of(self, span: CharSpan) -> int:
        return bisect_right(self.sentence_starts, span.start) - 1

    @cached_property
    def depths(self) -> dict[CharSpan, int]:
        """A gold mention's among the gold, and a wrong prediction's among the predictions."""
        depths: dict[CharSpan, int] = {}
        for spans in (sorted(self.found), sorted(self.gold)):
            depths.update(zip(spans, find_depths([span[:2] for span in spans]), strict=True))
        return depths

    def count(self, spans: Iterable[CharSpan]) -> PRFScore:
        """Of some of its gold and predicted mentions."""
        sides = [(span in self.gold, span in self.found) for span in spans]
        tp, fp, fn = map(sides.count, [(True, True), (False, True), (True, False)])
        return PRFScore(tp=tp, fp=fp, fn=fn)

    @property
    def spans(self) -> set[CharSpan]:
        return self.gold | self.found.keys()


def list_words(doc: Doc) -> list[CharSpan]:
    return [CharSpan(t.idx, t.idx + len(t), "") for t in doc if not t.is_space]


def figures(score: PRFScore) -> dict[str, Any]:
    return {
        **score.to_dict(),
        "n_gold": score.tp + score.fn,
        "n_predicted": score.tp + score.fp,
        "n_correct": score.tp,
    }
