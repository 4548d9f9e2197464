import pytest
import spacy
from hypothesis import given
from spacy.tokens import Span

from spacy_nested.analysis.documents import Document
from spacy_nested.analysis.review import make_passage, make_row, rank_findings
from spacy_nested.spans.mentions import Mark

from ..helpers import gold_doc, mention_sets, parse

NLP = spacy.blank("en")


def with_candidates(doc, marks):
    document = Document(doc, "nested")
    document.candidates = document.judge(marks)
    return document


def review(annotated, predicted, labels="ABC", **coverage):
    """A predicted label carries its score, as in "[A:0.8 Anna]"."""
    doc = gold_doc(NLP, annotated)
    doc.spans["nested"].attrs.update(coverage)
    marks = [Mark(start, end, tag[0], float(tag[2:])) for start, end, tag in parse(predicted)[1]]
    document = with_candidates(doc, marks)
    rows = map(make_row, rank_findings([document], labels))
    return [(row["finding"], row["text"], row["suggestion"]) for row in rows]


def test_each_type_of_finding_is_named_and_the_surest_comes_first():
    assert review(
        "[A a] b [A c] the [B d e] [C x] [C x] [B X]",
        "[A:0.9 a] [A:0.7 b] [B:0.99 c] [B:0.9 the d e] x x X",
    ) == [
        ("label", "c", "change the label to B"),
        ("boundary", "d e", "change the extent to “the d e”"),
        ("missed", "b", "add “b” as A"),
        ("inconsistent", "X", "change the label to C, as in 2 of this phrase's 3 mentions"),
    ]


def test_a_mention_inside_one_that_the_model_accepts_is_missed_and_no_boundary_error():
    findings = review("[A the aunt of Ann]", "[A:0.8 the aunt of [A:0.95 Ann]]")
    assert findings == [("missed", "Ann", "add “Ann” as A")]


@pytest.mark.parametrize(
    ("annotated", "predicted", "options"),
    [
        ("[A a] b", "[A:0.9 a] [A:0.1 b]", {}),  # an unlikely candidate
        ("[A a] b", "a [B:0.9 b]", {}),  # a label that the data never uses
        ("[A a] [B b]", "[A:0.9 a] [A:0.9 b]", {"labels": "A"}),  # one that the model never saw
        ("[A a] b", "a [A:0.9 b]", {"annotated_ranges": [[0, 1]]}),
        ("[A [B x]] [A x] [A x]", "x x x", {}),  # two labels at once
        ("[B x] [A x] [A x]", "[B:0.9 x] x x", {}),  # the model agrees with the rare label
    ],
)
def test_what_is_no_sign_of_an_error_is_not_reported(annotated, predicted, options):
    assert review(annotated, predicted, **options) == []


@given(mention_sets(), mention_sets())
def test_a_finding_changes_something_and_its_passage_holds_it(gold, found):
    doc = NLP("a b a b a b a b a b")
    doc.spans["nested"] = [Span(doc, start, end, "ABC"[label]) for start, end, label in gold]
    marks = [Mark(2 * a, 2 * b - 1, "ABC"[n], 1 - i / 10) for i, (a, b, n) in enumerate(found)]
    document = with_candidates(doc, marks)
    findings = rank_findings([document], "ABC")
    assert len({finding.span for finding in findings}) == len(findings)
    scores = [finding.score for finding in findings]
    assert scores == sorted(scores, reverse=True) and all(0 < score <= 1 for score in scores)
    for finding in findings:
        assert finding.suggested not in document.gold
        passage = make_passage(finding)
        (mark,) = [mark for mark in passage["annotated"] if mark.error] or passage["suggested"]
        assert passage["text"][mark.start : mark.end] == passage["row"]["text"]
