"""Dividing little data, and telling its scores from chance."""

from types import SimpleNamespace

import numpy
import pytest
import spacy

from spacy_nested.spans.mentions import Mark
from spacy_nested.training.data import make_folds
from spacy_nested.training.scores import choose_threshold, summarize

from ..helpers import gold_doc, mentions

NLP = spacy.blank("xx")


def make_docs(ids):
    docs = [gold_doc(NLP, f"[A Room {i}] is free.") for i in range(len(ids))]
    for doc, id_ in zip(docs, ids, strict=True):
        doc.user_data["id"] = id_
    return docs


@pytest.mark.parametrize("n_docs", [1, 2, 3, 12, 40])
def test_folds_lose_nothing_and_dev_leaves_each_label_in_train(n_docs):
    markups = [f"[A Room {i}] is free. So is [{'AB'[i == 0]} Hall {i}]." for i in range(n_docs)]
    docs = [gold_doc(NLP, markup) for markup in [*markups, markups[-1]]]
    found = [[m for doc in fold for m in mentions(doc)] for fold in make_folds(docs, "nested", 10)]
    assert sorted(m for some in found for m in some) == sorted(m for d in docs for m in mentions(d))
    assert all(found) and sum(len(set(some)) for some in found) == 2 * n_docs
    assert n_docs == 1 or ("Hall 0", "B") not in found[0]


def test_one_sentence_is_too_little_to_hold_out():
    with pytest.raises(ValueError, match="--dev"):
        make_folds([gold_doc(NLP, "[A a] b")], "nested", 10)


def test_neighbours_stay_together():
    folds = make_folds(make_docs([f"export:{i}" for i in range(9)]), "nested", 3)
    assert ["".join(doc[1].text for doc in fold) for fold in folds] == ["012", "345", "678"]


def test_the_shuffled_sentences_of_a_document_stay_together():
    docs = make_docs([f"memo{i % 6}-s{i // 6}" for i in range(30)])
    for fold in make_folds(docs, "nested", 3):
        assert len({doc.user_data["id"][:5] for doc in fold}) == 2 and len(fold) == 10


def test_corpora_with_other_labels_are_in_every_fold():
    docs = make_docs(range(12))
    for doc in docs[:6]:
        doc.spans["nested"].attrs["annotated_labels"] = ["A"]
    for fold in make_folds(docs, "nested", 3):
        assert {len(doc.spans["nested"].attrs) for doc in fold} == {0, 1}


def choose(scores, is_correct, own):
    candidates = {i: Mark(i, i + 1, "A", score) for i, score in enumerate(scores)}
    document = SimpleNamespace(candidates=candidates, gold=set(numpy.flatnonzero(is_correct)))
    return choose_threshold(SimpleNamespace(threshold=own, documents=[document]))


def test_the_threshold_moves_on_evidence_and_hardly_ever_on_noise():
    """For calibrated scores that are spread evenly, the best threshold is 0.38."""
    random = numpy.random.default_rng(0)

    def draw(n, own):
        scores = random.random(n)
        return choose(scores, random.random(n) < scores, own)

    assert sum(draw(60, 0.38) != 0.38 for _ in range(100)) <= 10
    assert 0.25 < draw(2000, 0.8) < 0.5 and 0.25 < draw(2000, 0.05) < 0.5
    assert draw(100, 0.0) == 0


def test_a_perfect_score_from_few_mentions_has_a_wide_interval():
    report = dict.fromkeys("prf", 1.0) | {"n_gold": 4, "interval": {"f": [1, 1]}, "by_label": {}}
    (line,) = summarize(report, [], where="On dev")
    assert "interval 51 to 100, from 4 mentions" in line


def test_a_trained_label_with_no_recall_is_named():
    counts = {"A": (5, 0), "B": (5, 1), "C": (0, 0), "untrained": (5, 0)}
    by_label = {x: {"n_gold": n, "n_correct": right} for x, (n, right) in counts.items()}
    report = dict.fromkeys("prf", 0.1) | {"n_gold": 15, "interval": None, "by_label": by_label}
    assert "no recall: A (0 of 5)." in list(summarize(report, "ABC", where="On dev"))[1]
