"""Adds to flat gold the mentions that it lacks: first from lexicons, and then from a teacher."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from random import Random

from spacy_nested.spans.mentions import Extent, Mark, divide, uncrossed
from spacy_nested.training.distillation.passages import Passage

from .corpora import LESION, Document

# These labels may lie inside a mention of each label. "tumor" in "tumor necrosis factor" may not.
INNER_LABELS = {
    "disease": {"anatomy", "cell", "gene", "chemical", "species"},
    "cell": {"anatomy", "cell_line", "gene", "disease", "species"},
    "gene": {"chemical", "species"},
    "anatomy": {"species"},
    LESION: {"anatomy", "cell"},
}
# A teacher's mention is taught from this score on. Where a less likely one lies, nothing is known.
_SURE = 0.5
# A phrase is in the lexicon if it has one label in this share of the places where that is marked.
_LEXICON_SHARE = 0.5
_LONGEST_PHRASE = 4
_TOO_GENERAL = {"cell", "cells", "cellular", "cell line", "cell lines", "tissue", "body", "organ"}
_WORD = re.compile(r"[^\W_]+")
_SYMBOL = re.compile(r"(?=.*[A-Za-z])(?=.*\d|.*[A-Z].*[A-Z])\S{2,12}")
_SENTENCE_END = re.compile(r"(?<![A-Z])[.?!]\s+(?=[A-Z])|\n+")
_QUALIFIERS = ("associated", "related", "positive", "mutated")
_QUALIFIER = re.compile(rf"-(?:{'|'.join(_QUALIFIERS)}) ")
# BioRED marks these as the species human, and SPECIES does not.
_PEOPLE = re.compile(r"\b(?:[Pp]atients?|[Ww]om[ae]n|[Mm]en)\b")

Lexicon = dict[str, str]


def make_lexicon(documents: Sequence[Document]) -> Lexicon:
    """Give each phrase the label that the gold gives it most often, unless it seldom has it."""
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for _, _, (text, marks, _) in documents:
        for mark in marks:
            votes[_fold(text[mark.start : mark.end])][mark.label] += 1
    best = {}
    for phrase, labels in votes.items():
        del labels[LESION]
        if labels and len(phrase) > 2 and phrase not in _TOO_GENERAL:
            best[phrase] = "cell_line" if _is_line(phrase, labels) else labels.most_common(1)[0][0]
    unmarked: Counter[str] = Counter()
    starts = {_fold(word) for phrase in best for word in _WORD.findall(phrase)[:1]}
    for _, _, (text, marks, coverage) in documents:
        marked = {i for mark in marks for i in range(mark.start, mark.end)}
        for start, end in _list_phrases(text, 0, len(text), starts):
            phrase = _fold(text[start:end])
            if start not in marked and best.get(phrase) in (coverage.labels or ()):
                unmarked[phrase] += 1
    return {
        phrase: label
        for phrase, label in best.items()
        if (n := votes[phrase][label]) >= _LEXICON_SHARE * (n + unmarked[phrase])
        and (n > 1 or not phrase.islower() or len(phrase) > 6)
    }


def nest(document: Document, lexicon: Lexicon) -> Passage:
    """Mark the known phrases inside gold mentions, and settle where two corpora disagree."""
    text, gold, coverage = document.passage
    if document.corpus == "SPECIES":
        gold = [*gold, *(Mark(*match.span(), "species") for match in _PEOPLE.finditer(text))]
    marks = []
    for mark in gold:
        if mark.label == "cell" and lexicon.get(_fold(text[mark.start : mark.end])) == "cell_line":
            mark = mark._replace(label="cell_line")
        marks += [mark, *_find_inside(text, mark, lexicon)]
    return Passage(text, [*{m.key: m for m in marks if m.label != LESION}.values()], coverage)


def fill(gold: Passage, predicted: Sequence[Mark], lexicon: Lexicon) -> Passage:
    """Complete a passage with a teacher's mentions of the labels that its corpus does not mark."""
    text, marks, marked = gold.text, list(gold.marks), gold.coverage.labels or ()
    ranked = sorted(predicted, key=lambda mark: -(mark.score or 0))
    for mark in ranked:
        is_wanted = (mark.score or 0) >= _SURE and mark.label not in marked
        if is_wanted and all(_can_coexist(mark, other) for other in marks):
            marks.append(mark._replace(score=None))
    for outer in marks[len(gold.marks) :]:
        marks += [
            mark
            for mark in _find_inside(text, outer, lexicon)
            if all(_can_coexist(mark, other) for other in marks)
        ]
    doubts = [
        (mark.start, mark.end)
        for mark in ranked
        if mark.label not in marked
        and not any(other.start <= mark.start and mark.end <= other.end for other in marks)
    ]
    return add_qualified(Passage(text, marks)).with_unknown(doubts)


def add_qualified(passage: Passage) -> Passage:
    """Join a gene and the disease that it qualifies, as in "BRCA1-associated breast cancer"."""
    text, marks, _ = passage
    ends = {
        mark.start: mark.end
        for mark in sorted(marks, key=lambda m: m.end)
        if mark.label == "disease"
    }
    links = ((m, _QUALIFIER.match(text, m.end)) for m in marks if m.label == "gene")
    joined = [Mark(m.start, ends[x.end()], "disease") for m, x in links if x and x.end() in ends]
    return passage._replace(marks=[*marks, *joined])


def invent_qualified(passages: Sequence[Passage], n_sentences: int) -> list[Passage]:
    """Put a gene before a disease in some sentences, since the corpora have few such phrases."""
    random, invented = Random(0), []
    sentences = [x for passage in passages for x in _list_known_sentences(passage)]
    genes = [x.text[m.start : m.end] for x in sentences for m in x.marks if m.label == "gene"]
    symbols = sorted(set(filter(_SYMBOL.fullmatch, genes)))
    places = [
        (sentence, mark.start)
        for sentence in sentences
        for mark in sentence.marks
        if mark.label == "disease"
        and sentence.text.endswith((" of ", " in ", " with "), 0, mark.start)
        and not any(other.start < mark.start < other.end for other in sentence.marks)
    ]
    for (text, marks, _), at in random.sample(places, min(n_sentences, len(places))):
        gene = random.choice(symbols)
        prefix = f"{gene}-{random.choice(_QUALIFIERS)} "
        moved = [mark.shift(len(prefix)) if mark.start >= at else mark for mark in marks]
        moved.append(Mark(at, at + len(gene), "gene"))
        invented.append(add_qualified(Passage(text[:at] + prefix + text[at:], moved)))
    return invented


def _list_known_sentences(passage: Passage) -> Iterator[Passage]:
    text, marks, coverage = passage
    cuts = uncrossed([match.end() for match in _SENTENCE_END.finditer(text)], marks)
    edges = sorted({0, *cuts, len(text)})
    for (start, end), some in zip(pairwise(edges), divide(marks, edges[:-1]), strict=True):
        if coverage.ranges is None or any(a <= start and end <= b for a, b in coverage.ranges):
            yield Passage(text[start:end], some)


def _can_coexist(a: Mark, b: Mark) -> bool:
    if a.end <= b.start or b.end <= a.start:
        return True
    inner, outer = sorted((a, b), key=lambda mark: mark.end - mark.start)
    is_inside = outer.start <= inner.start and inner.end <= outer.end and a[:2] != b[:2]
    return is_inside and inner.label in INNER_LABELS.get(outer.label, ())


def _find_inside(text: str, outer: Mark, lexicon: Lexicon) -> list[Mark]:
    """Match the lexicon inside a mention, the longest phrase first, and inside those matches."""
    found: list[Mark] = []
    phrases = _list_phrases(text, outer.start, outer.end)
    for start, end in sorted(phrases, key=lambda extent: extent[0] - extent[1]):
        mark = Mark(start, end, lexicon.get(_fold(text[start:end]), ""))
        if mark.label and all(_can_coexist(mark, other) for other in (outer, *found)):
            found.append(mark)
    return found


def _list_phrases(
    text: str, start: int, end: int, first_words: set[str] | None = None
) -> Iterator[Extent]:
    words = list(_WORD.finditer(text, start, end))
    for i, first in enumerate(words):
        if first_words is None or _fold(first[0]) in first_words:
            yield from ((first.start(), last.end()) for last in words[i : i + _LONGEST_PHRASE])


def _is_line(phrase: str, labels: Counter[str]) -> bool:
    """AnatEM marks a cell line as a cell, so its votes do not count against that label."""
    return labels["cell_line"] > labels.total() - labels["cell_line"] - labels["cell"] and not (
        phrase.islower() and phrase.isalpha()
    )


def _fold(phrase: str) -> str:
    """Forget a capital that may only open a sentence, and keep those of a symbol."""
    return phrase.lower() if phrase[1:].islower() and not phrase[-1].isdigit() else phrase
