import textwrap

import pytest
import spacy
from spacy.training import Example

import spacy_nested

from .helpers import ROOT, convert_in_memory, snapshot

TEXT = "The daughter of the old doctor sailed for the coast of Ireland. Her brother stayed."


@pytest.fixture(scope="module")
def starter():
    return spacy_nested.load_starter()


def test_it_is_small_and_says_what_it_is(starter):
    folder = ROOT / "spacy_nested" / "pretrained" / "fiction"
    assert sum(file.stat().st_size for file in folder.rglob("*") if file.is_file()) <= 10**7
    assert starter.pipe_names == ["anchor_region"]
    assert starter.meta["labels"]["anchor_region"] == ["FAC", "GPE", "LOC", "ORG", "PER", "VEH"]
    assert "Bamman" in starter.meta["sources"][0]["author"]
    assert all(word in starter.meta["description"] for word in ("English", "fiction", "six types"))


def test_it_finds_nested_mentions_and_their_heads(starter):
    doc = starter(TEXT)
    group = doc.spans["nested"]
    outer = spacy_nested.forest(group)[0]
    assert outer.span.text == "The daughter of the old doctor"
    assert [child.span.text for child in outer.children] == ["the old doctor"]
    assert [doc[i].text for i in group.attrs["anchors"][:2]] == ["daughter", "doctor"]


def test_it_can_be_sourced_after_a_sentence_setter_without_a_warning(starter):
    other = spacy.blank("en")
    other.add_pipe("sentencizer")
    other.add_pipe("anchor_region", source=starter)
    assert snapshot(other(TEXT)) == snapshot(starter(TEXT))


@pytest.mark.parametrize(("split", "floor"), [("dev", 0.66), ("test", 0.76)])
def test_f1_on_whole_litbank_documents(starter, corpora, split, floor):
    docs = convert_in_memory(corpora / "litbank/brat", corpora / f"litbank/splits/{split}.ids")
    examples = [Example(starter.make_doc(doc.text), doc) for doc in docs]
    score = starter.evaluate(examples)["spans_nested_f"]
    assert score >= floor

    for example in examples:
        lines = textwrap.wrap(example.text, 70, break_on_hyphens=False, break_long_words=False)
        example.predicted = starter.make_doc("\n".join(lines).replace(" . ", " .  "))
    assert starter.evaluate(examples)["spans_nested_f"] == pytest.approx(score, abs=0.002)
