"""Heads and subtypes in our JSONL and in CoNLL-U, and CoNLL-U's other ways to mark mentions."""

import json

import pytest
import spacy

from spacy_nested.io.formats.reading import read_docs
from spacy_nested.io.formats.tools.jsonl import read_span, span_object
from spacy_nested.io.json_rows import Value
from spacy_nested.spans.mentions import Mark

from ...helpers import mentions

NLP = spacy.blank("xx")
SPAN = {"start": 0, "end": 17, "label": "PER", "subtype": "", "head_start": 4, "head_end": 9}
ROW = {"text": "the mayor of Lyon", "spans": [SPAN, {"start": 13, "end": 17, "label": "GPE"}]}


def test_a_mark_comes_back_from_its_json_object():
    for mark in (Mark(0, 9, "X"), Mark(0, 9, "X", 0.5, kind="name", subtype="", head=(0, 3))):
        assert read_span(Value(span_object(mark), "")) == mark


def test_heads_and_subtypes_pass_through_jsonl_and_docbin(convert, tmp_path):
    assert convert({"a.jsonl": ROW}).heads == ["mayor", None]
    convert.nested("convert", convert.out, "-o", tmp_path / "again.jsonl")
    assert json.loads((tmp_path / "again.jsonl").read_text())["spans"] == ROW["spans"]


def test_a_head_must_be_whole_and_inside_its_mention(convert):
    for change, message in ({"start": 10}, "lies outside"), ({"head_end": None}, "is missing"):
        assert message in convert.error({"a.jsonl": ROW | {"spans": [SPAN | change]}})


def read(tmp_path, words, miscs, header=""):
    """Read a sentence whose words are written as form/UPOS/parent/relation."""
    rows = []
    for i, (word, misc) in enumerate(zip(words.split(), miscs, strict=True), start=1):
        form, pos, parent, relation = word.split("/")
        rows.append(f"{i}\t{form}\t{form}\t{pos}\t_\t_\t{parent}\t{relation}\t_\t{misc}\n")
    (tmp_path / "a.conllu").write_text(header + "".join(rows))
    return read_docs([tmp_path / "a.conllu"], NLP)[0][0]


def heads(doc):
    return [doc[slice(*head)].text for head in doc.spans["nested"].attrs["heads"]]


@pytest.mark.parametrize(
    ("words", "head"),
    [
        ("Secretary/PROPN/2/nmod:desc Ann/PROPN/0/root Lee/PROPN/2/flat", "Ann Lee"),
        ("Dr./PROPN/0/root Ann/PROPN/1/flat Lee/PROPN/1/flat 's/PART/1/case", "Ann Lee"),
        ("Ann/PROPN/0/root Lee/PROPN/1/flat of/ADP/4/case Ohio/PROPN/1/nmod", "Ann Lee"),
        ("the/DET/2/det Bank/PROPN/0/root of/ADP/4/case Peru/PROPN/2/nmod", "Bank of Peru"),
        ("the/DET/4/det old/ADJ/4/amod Outer/ADJ/4/amod Road/PROPN/0/root", "Outer Road"),
        ("Bo/PROPN/0/root ,/PUNCT/4/punct a/DET/4/det poet/NOUN/1/appos", "Bo"),
        ("about/ADV/2/advmod $/SYM/0/root 4/NUM/4/compound billion/NUM/2/nummod", "$ 4 billion"),
        ("the/DET/3/det three/NUM/3/nummod banks/NOUN/0/root here/ADV/3/advmod", "banks"),
    ],
)
def test_a_head_is_the_bare_name_the_value_or_the_noun(tmp_path, words, head):
    miscs = ["Entity=(1-x", *["_"] * (len(words.split()) - 2), "Entity=1)"]
    assert heads(read(tmp_path, words, miscs)) == [head]


def test_a_name_ends_before_another_that_is_a_mention_too(tmp_path):
    words = "Ernst/PROPN/0/root and/CCONJ/3/cc Young/PROPN/1/conj"
    assert heads(read(tmp_path, words, ["Entity=(1-x", "_", "Entity=1)"])) == ["Ernst and Young"]
    assert heads(read(tmp_path, words, ["Entity=(1-x", "_", "Entity=(2-x)1)"]))[0] == "Ernst"


def test_corefud_gives_a_head_by_its_index_and_may_give_no_type(tmp_path):
    miscs = ["Entity=(e1--2-", "_", "Entity=(e2-place-1-town)e1)"]
    header = "# global.Entity = eid-etype-head-subtype\n"
    doc = read(tmp_path, "a/_/_/_ b/_/_/_ c/_/_/_", miscs, header)
    assert (mentions(doc), heads(doc)) == ([("a b c", "ENTITY"), ("c", "place")], ["b", "c"])
    assert doc.spans["nested"].attrs["subtypes"] == [None, "town"]


@pytest.mark.parametrize(
    "miscs",
    [
        ["name=B-X", "Lang=fr|name=I-X", "name=O"],
        ["Gloss=B-52|Mark=B-X", "Gloss=two|Mark=I-X", "_"],
        ["NE=X", "NE=X", "NE=O"],
        ["Entity=B-X", "Entity=I-X", "Entity=O"],
        ["B-X", "I-X", "O"],
        ["_\tB-X", "_\tI-X", "_\tO"],
    ],
)
def test_conllu_tags_are_found_under_any_key(tmp_path, miscs):
    doc = read(tmp_path, "Le/PROPN/0/root Mans/PROPN/1/flat won/VERB/1/acl", miscs)
    assert (mentions(doc), heads(doc)) == ([("Le Mans", "X")], ["Le Mans"])
