import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Span, SpanGroup

from spacy_nested import forest

from ..helpers import gold_doc, mention_sets

NLP = spacy.blank("en")


def test_nodes_know_their_span_score_and_relatives():
    doc = gold_doc(NLP, "[PER [PER Anna] of [GPE Lyon]] met [PER Ruth]")
    doc.spans["nested"].attrs["scores"] = [0.1, 0.2, 0.3, 0.4]
    outer, ruth = forest(doc.spans["nested"])
    assert (outer.span.text, outer.score, outer.parent) == ("Anna of Lyon", 0.3, None)
    assert [(n.span.text, n.score) for n in outer.children] == [("Anna", 0.1), ("Lyon", 0.2)]
    assert outer.children[0].parent is outer
    assert ruth.children == []


def test_any_spans_will_do():
    doc = NLP("a b")
    assert forest([]) == []
    assert [node.score for node in forest([doc[1:], doc[:1]])] == [None, None]


def test_stale_scores_are_refused():
    doc = gold_doc(NLP, "[A a] [B b]")
    doc.spans["nested"].attrs["scores"] = [0.5, 0.6, 0.7]
    with pytest.raises(ValueError, match="2 spans but 3 scores"):
        forest(doc.spans["nested"])


@given(mention_sets(), st.randoms(use_true_random=False))
def test_crossing_and_equal_spans_in_any_order_each_get_one_node(mentions, random):
    doc = NLP("a b c d e f g h i j")
    spans = [Span(doc, start, end, "ABC"[label]) for start, end, label in mentions]
    spans += [doc[3:3], *spans[:1]]  # an empty one, and a repeat
    random.shuffle(spans)
    doc.spans["any"] = SpanGroup(doc, spans=spans, attrs={"scores": list(range(len(spans)))})
    nodes = forest(doc.spans["any"])
    for node in nodes:
        nodes += node.children
    assert sorted(node.score for node in nodes) == list(range(len(spans)))
    for node in nodes:
        span = spans[int(node.score)]
        assert node.span == span
        around = [
            len(other)
            for i, other in enumerate(spans)
            if other.start <= span.start and span.end <= other.end and span.start < other.end
            if len(other) > len(span) or i < node.score
        ]
        assert (len(node.parent.span) if node.parent else None) == min(around, default=None)
