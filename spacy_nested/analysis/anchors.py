"""Scores the anchor detector alone, and lists its words: Tables 3 and 2 of Lin et al. (2019)."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from ..model.anchor_region.bags import make_bags
from ..spans.mentions import Mark, MentionKey
from .matching import Case, Words, list_words

N_WORDS = 10


def score_anchors(
    cases: Sequence[Case], anchors: Sequence[Sequence[Mark]], labels: Sequence[str]
) -> dict[str, Any]:
    """Compute the detector's precision and recall, and list its most frequent anchor words.

    An anchor is correct if it lies in a gold bag of its label, and a gold mention is found if its
    bag holds such an anchor. `labels` are in the component's order, which decides the bags of
    mentions that share an extent.
    """
    known = dict.fromkeys([*labels, *sorted({s.label for case in cases for s in case.gold})])
    ids = {label: i for i, label in enumerate(known)}
    n_anchors = n_correct = n_found = 0
    by_label: dict[str, Counter[str]] = defaultdict(Counter)
    others: Counter[str] = Counter()
    for case, marks in zip(cases, anchors, strict=True):
        spans = list_words(case.example.predicted)
        words, texts = Words(spans), [case.text[start:end] for start, end, _ in spans]
        extents = [(words.under(span), ids[span.label]) for span in case.gold]
        gold = [MentionKey(under.start, under.stop, label) for under, label in extents]
        bags = [{(i, b.mention.label) for i in b.tokens} for b in make_bags(gold, len(gold))]
        in_bags = set().union(*bags)
        positions = {mark: (words.under(mark.key).start, ids.get(mark.label, -1)) for mark in marks}
        detected = {
            position
            for mark, position in positions.items()
            if position in in_bags or case.coverage.covers(*mark.key)
        }
        n_anchors += len(detected)
        n_correct += len(detected & in_bags)
        n_found += sum(1 for bag in bags if bag & detected)
        for mark in marks:
            by_label[mark.label][case.text[mark.start : mark.end]] += 1
        others.update(texts[i] for i in {i for i, _ in in_bags} - {i for i, _ in detected})

    p, r = n_correct / max(n_anchors, 1), n_found / sum(len(case.gold) for case in cases)
    return {
        "p": p,
        "r": r,
        "f": 2 * p * r / (p + r) if p + r else 0.0,
        "words": {label: _most_frequent(by_label[label]) for label in sorted(by_label)},
        "other_words": _most_frequent(others),
    }


def _most_frequent(words: Counter[str]) -> dict[str, int]:
    return dict(sorted(words.items(), key=lambda item: (-item[1], item[0]))[:N_WORDS])
