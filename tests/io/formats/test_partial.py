"""Kinds and partial annotation on their way through `convert`, and the warning about the latter."""

import random

import pytest
import spacy
from spacy.tokens import Doc, DocBin, Span, SpanGroup

from spacy_nested.analysis.partial_annotation import find_partial_annotation
from spacy_nested.io.formats.reading import read_docs

from ...helpers import ROOT

NLP = spacy.blank("xx")
SPANS = [
    {"start": 2, "end": 3, "label": "B", "kind": "NOM"},
    {"start": 0, "end": 1, "label": "A", "kind": "name"},
]
ROW = {"text": "a b c d", "spans": SPANS}


def test_attrs_pass_through_jsonl_docbin_and_renaming(convert):
    row = ROW | {"annotated_labels": ["A", "B", "C"], "annotated_ranges": [[0, 5]]}
    convert({"a.jsonl": row})
    assert convert({"a.spacy": convert.out.read_bytes()}, "--labels", "B=X,C").attrs == {
        "kinds": ["nominal"],
        "annotated_labels": ["X", "C"],
        "annotated_ranges": [[0, 5]],
    }
    assert convert({"a.jsonl": row}, "--labels", "A=C,D=B").attrs["annotated_labels"] == ["C"]


def test_a_docbin_keeps_its_values_beside_their_spans(convert):
    doc = NLP("a b c")
    attrs = {"scores": [0.25, 0.5], "weights": [0.75, 1.0], "anchors": [2, 0]}
    doc.spans["sc"] = SpanGroup(
        doc, attrs=attrs, spans=[Span(doc, 1, 3, "X"), Span(doc, 0, 1, "Y")]
    )
    result = convert({"a.spacy": DocBin(docs=[doc]).to_bytes()})
    assert result.attrs == {name: values[::-1] for name, values in attrs.items()}


@pytest.mark.parametrize(
    ("option", "ranges"),
    [
        ("to-last-mention", [[0, 3]]),
        ("0-2,4-99", [[0, 2], [4, 7]]),
        ("0-50%", [[0, 3]]),
        ("label=B", [[2, 3]]),
    ],
)
def test_options_say_what_a_file_cannot(convert, option, ranges):
    result = convert({"a.jsonl": ROW}, "--annotated-ranges", option, "--annotated-labels", "A")
    assert (result.attrs["annotated_ranges"], result.attrs["annotated_labels"]) == (ranges, ["A"])
    assert (("b", "B") in result.mentions) == (option != "label=B")


def test_bad_coverage_and_kinds(convert):
    for ranges in ([[3, 1]], [0, 5], [[50, 60]]):
        message = convert.error({"a.jsonl": ROW | {"annotated_ranges": ranges}})
        assert "line 1, annotated_ranges[0]" in message
    assert "the entry 'all'" in convert.error({"a.jsonl": ROW}, "--annotated-ranges", "all")
    assert "which are ['A', 'B']" in convert.error({"a.jsonl": ROW}, "--annotated-labels", "a")
    result = convert({"a.jsonl": ROW | {"spans": [SPANS[0] | {"kind": "other"}]}})
    assert result.attrs == {} and "Kind removed" in result.output


def corpus(is_marked, **attrs):
    """Make ten documents with random mentions, and keep those for which `is_marked` holds."""
    draw, docs = random.Random(0), []
    for number in range(10):
        docs.append(doc := Doc(NLP.vocab, words=["word"] * 500))
        spans = [Span(doc, i, i + 1, draw.choice("AB")) for i in draw.sample(range(500), 60)]
        kept = [span for span in spans if is_marked(number, span)]
        doc.spans["nested"] = SpanGroup(doc, attrs=attrs, spans=kept)
    return docs


@pytest.mark.parametrize(
    ("is_marked", "summary", "attrs"),
    [
        (lambda _, span: span.start < 200, "no mention: 10", {"annotated_ranges": [[0, 999]]}),
        (lambda number, _: number < 6, "no mention: 4", {"annotated_labels": ["A"]}),
        (
            lambda n, span: n < 5 or span.label_ == "A",
            "never use B: 5",
            {"annotated_labels": ["A"]},
        ),
    ],
)
def test_partial_annotation_is_found_unless_it_is_declared(is_marked, summary, attrs):
    (finding,) = find_partial_annotation(corpus(is_marked), "nested")
    assert finding.summary.endswith(summary)
    assert find_partial_annotation(corpus(is_marked, **attrs), "nested") == []


def test_complete_annotation_raises_no_alarm():
    sample, _ = read_docs([ROOT / "assets" / "sample.jsonl"], NLP, spans_key="sc")
    assert sample[0].spans["sc"] and find_partial_annotation(sample, "sc") == []
    assert find_partial_annotation(corpus(lambda *_: True), "nested") == []
