"""Heads and subtypes: learning them from gold that has some, and all that they reach."""

import pytest
import spacy
from spacy.tokens import Doc
from spacy.training import Example

from spacy_nested import select, table
from spacy_nested.spans.groups import make_group
from spacy_nested.spans.mentions import Mark

from ..helpers import blank, initialized, learn

# Each mention is its text, label, kind, head and subtype.
GOLD = {
    "Then Secretary Ada Quill left the Bank of Wessex.": [
        ("Secretary Ada Quill", "PER", "name", "Ada Quill", None),
        ("the Bank of Wessex", "ORG", "name", "Bank of Wessex", "government"),
        ("Wessex", "GPE", "name", "Wessex", None),
    ],
    "The three big mills of Acme Tools met a choir.": [
        ("The three big mills of Acme Tools", "ORG", "nominal", "mills", "company"),
        ("Acme Tools", "ORG", "name", "Acme Tools", "company"),
        ("a choir", "ORG", "nominal", "choir", ""),
    ],
    "So the old cook slept.": [("the old cook", "PER", None, None, None)],
}
FIRST, SECOND, _ = GOLD


def make_example(nlp, text):
    def find(phrase):
        return phrase and (text.index(phrase), text.index(phrase) + len(phrase))

    marks = [
        Mark(*find(phrase), label, kind=kind, head=find(head), subtype=subtype)
        for phrase, label, kind, head, subtype in GOLD[text]
    ]
    gold = nlp.make_doc(text)
    gold.spans["nested"] = make_group(gold, marks)
    return Example(nlp.make_doc(text), gold)


def described(doc):
    return [tuple(map(row.get, ("text", "label", "kind", "head", "subtype"))) for row in table(doc)]


def expected(text):
    return [(*mention[:4], mention[4] or None) for mention in GOLD[text]]


@pytest.fixture(scope="module")
def nlp(factory):
    spacy.util.fix_random_seed(0)
    nlp = blank(factory)
    examples = [make_example(nlp, text) for text in GOLD]
    nlp.initialize(lambda: examples)
    learn(nlp, examples)
    for _ in range(60):  # The mentions are learned before their attributes.
        nlp.update(examples)
    return nlp


def test_heads_and_subtypes_are_learned_from_the_mentions_that_have_them(nlp, tmp_path):
    nlp.to_disk(tmp_path)
    for pipeline in nlp, spacy.load(tmp_path):
        docs = list(pipeline.pipe([FIRST, "", "\n " + SECOND]))
        assert [described(doc) for doc in docs] == [expected(FIRST), [], expected(SECOND)]
    group = docs[0].spans["nested"]
    assert group.attrs["heads"] == [(2, 4), (6, 9), (8, 9)]


def test_a_gold_head_supervises_the_anchor(nlp):
    doc = nlp(SECOND)
    attrs = doc.spans["nested"].attrs
    for anchor, (start, end) in zip(attrs.get("anchors", ()), attrs["heads"], strict=False):
        assert start <= anchor < end
    assert len(attrs["heads"]) == 3


def test_select_takes_subtypes_and_refuses_what_the_pipeline_lacks(nlp):
    doc = nlp(SECOND)
    doc = Doc(nlp.vocab).from_bytes(doc.to_bytes())
    group = doc.spans["nested"]
    companies = select(group, subtypes=["company"], kinds=["name"])
    assert [(span.text, companies.attrs["subtypes"]) for span in companies] == [
        ("Acme Tools", ["company"])
    ]
    assert len(select(group, subtypes="government", labels="PER")) == 0
    with pytest.raises(ValueError, match=r"'firm' is not a subtype.*company, government"):
        select(group, subtypes=["firm"])
    with pytest.raises(ValueError, match=r"'DNA' is not a label.*GPE, ORG, PER"):
        select(group, labels=["DNA"])


def test_the_view_names_writes_bare_names_to_ents(nlp, factory, monkeypatch):
    monkeypatch.setitem(nlp.get_pipe(factory).cfg, "annotate_ents", "names")
    found = [[(ent.text, ent.label_) for ent in nlp(text).ents] for text in (FIRST, SECOND)]
    assert found == [[("Ada Quill", "PER"), ("Bank of Wessex", "ORG")], [("Acme Tools", "ORG")]]


def test_a_model_without_heads_gives_none(factory):
    nlp, examples = initialized(factory, ["We saw [PER the cook] ."], threshold=0.0)
    nlp.update(examples)
    doc = nlp("We saw the cook .")
    assert "heads" not in doc.spans["nested"].attrs
    nlp.get_pipe(factory).cfg["annotate_ents"] = "names"
    with pytest.raises(ValueError, match="needs kinds and heads"):
        nlp("We saw the cook .")


def test_a_trained_model_gains_heads_and_subtypes_in_later_updates(factory):
    nlp, examples = initialized(factory, ["So [PER the old cook] [ORG slept] [GPE here]."])
    nlp.update(examples)
    pipe = nlp.get_pipe(factory)
    for text, subtypes in (SECOND, ("company",)), (FIRST, ("company", "government")):
        nlp.update([make_example(nlp, text)])
        assert (pipe.has_heads, pipe.subtypes) == (True, subtypes)
    pipe.restrict_labels(["PER"])
    assert pipe.subtypes == ()


def test_a_gold_head_outside_its_mention_is_refused(factory):
    nlp = blank(factory)
    example = make_example(nlp, FIRST)
    example.reference.spans["nested"].attrs["heads"][0] = (0, 2)
    with pytest.raises(ValueError, match=r"'Secretary Ada Quill'.*inside each span"):
        nlp.initialize(lambda: [example])
