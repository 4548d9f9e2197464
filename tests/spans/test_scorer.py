import pytest
import spacy
from hypothesis import given
from spacy.scorer import Scorer
from spacy.tokens import Doc, Span
from spacy.training import Example

from spacy_nested.spans.scorer import score_mentions

from ..helpers import gold_doc, mention_sets

NLP = spacy.blank("en")


def make_doc(mentions, words="abcdefghij", spaces=None):
    doc = Doc(NLP.vocab, words=list(words), spaces=spaces)
    doc.spans["k"] = [Span(doc, start, end, f"L{label}") for start, end, label in mentions]
    return doc


@given(mention_sets(length=4), mention_sets(length=4))
def test_equals_spacys_scorer_when_tokens_agree(found, gold):
    examples = [Example(make_doc(found), make_doc(gold))]
    expected = Scorer.score_spans(
        examples, "spans_k", getter=lambda doc, _: doc.spans["k"], allow_overlap=True
    )
    assert score_mentions(examples, spans_key="k", threshold=0.5) == expected


def test_predictions_off_the_gold_tokens_count_as_wrong():
    found = make_doc([(0, 1, 0), (1, 2, 0), (2, 3, 0)], "abc", [True, False, False])
    gold = make_doc([(0, 1, 0)], ["a", "bc"], [True, False])
    scores = score_mentions([Example(found, gold)], spans_key="k")
    assert (scores["spans_k_p"], scores["spans_k_r"]) == (pytest.approx(1 / 3), 1)


def test_unannotated_docs_are_skipped_and_empty_groups_are_not():
    right = Example(make_doc([(0, 1, 0)]), make_doc([(0, 1, 0)]))
    other = Example(make_doc([(0, 1, 0)]), make_doc([]))
    assert score_mentions([right, other], spans_key="k")["spans_k_p"] == 0.5
    del other.reference.spans["k"]
    assert score_mentions([right, other], spans_key="k")["spans_k_p"] == 1


def test_annotated_ranges_follow_the_text_where_white_space_differs():
    gold = gold_doc(NLP, "[A a]          b c")
    gold.spans["nested"].attrs["annotated_ranges"] = [[0, 12]]
    scores = score_mentions([Example(gold_doc(NLP, "[A a] [A b] [A c]"), gold)], spans_key="nested")
    assert (scores["spans_nested_p"], scores["spans_nested_n_unjudged"]) == (0.5, 1)


def test_texts_may_differ_in_white_space_only():
    gold = gold_doc(NLP, "Well , [PER Anna 's aunt] left")
    found = gold_doc(NLP, "Well, [PER Anna's aunt] left")
    assert score_mentions([Example(found, gold)], spans_key="nested")["spans_nested_f"] == 1
    with pytest.raises(ValueError, match="hold different texts"):
        score_mentions([Example(NLP("Other words"), gold)], spans_key="nested")
