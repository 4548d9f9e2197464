"""Both algorithms learn from weights, kinds and partial annotation."""

import pytest
import spacy
import torch
from spacy.training import Example

from spacy_nested.spans.examples import cut_example
from spacy_nested.spans.mentions import ANY_LABEL, MentionKey, Target

from ..helpers import GOLD, SENTENCES, TEXTS, blank, initialized, make_examples, network, offsets


def example_with(nlp, markup, **attrs):
    (example,) = make_examples(nlp, [markup])
    example.reference.spans["nested"].attrs.update(attrs)
    return example


def loss_of(nlp, factory, example):
    return nlp.update([example], sgd=False)[factory]


def test_what_is_wholly_unknown_gives_no_gradient(factory):
    decoder = network(initialized(factory)[0], factory).decoder
    vectors = torch.randn(6, 160, requires_grad=True)
    loss = decoder.loss(vectors, torch.tensor([6]), [Target({}, [MentionKey(0, 6, ANY_LABEL)])])
    assert loss.item() == pytest.approx(0, abs=1e-4)
    assert torch.autograd.grad(loss, vectors)[0].abs().max() < 1e-5


def test_a_missing_mention_costs_nothing_outside_the_annotated_labels_or_ranges(factory, trained):
    markup = "We met [PER [PER the mayor of Lyon]'s aunt] yesterday."
    complete = loss_of(trained, factory, example_with(trained, SENTENCES[0]))
    assert loss_of(trained, factory, example_with(trained, markup)) > complete + 1
    only_people = example_with(trained, markup, annotated_labels=["PER"])
    assert loss_of(trained, factory, only_people) < loss_of(
        trained, factory, example_with(trained, markup)
    )
    assert loss_of(trained, factory, example_with(trained, TEXTS[0])) > 2
    assert loss_of(trained, factory, example_with(trained, TEXTS[0], annotated_labels=[])) < 0.01
    opening = example_with(trained, TEXTS[0], annotated_ranges=[[0, 6]])
    assert loss_of(trained, factory, opening) < 0.5


def test_a_mention_inside_a_token_is_unknown_and_not_absent(factory, trained):
    gold = spacy.tokens.Doc(trained.vocab, ["near", "Ly", "on"], spaces=[True, False, False])
    gold.spans["nested"] = [spacy.tokens.Span(gold, 1, 2, "GPE")]
    pipe = trained.get_pipe(factory)
    (target,) = pipe.align(Example(trained.make_doc(gold.text), gold)).targets.values()
    assert (target.mentions, target.unknown) == ({}, [(1, 2, pipe.labels.index("GPE"))])


def test_cutting_keeps_ranges_labels_weights_and_kinds(factory, trained):
    attrs = {"weights": [0.5, 1.0], "kinds": ["name", None], "annotated_labels": ["GPE", "PER"]}
    markup = "We left [GPE Lyon] behind. Then [PER somebody] called. It rained."
    example = example_with(trained, markup, annotated_ranges=[[3, 34]], **attrs)
    align = trained.get_pipe(factory).align
    pieces = [
        target for piece in cut_example(example, 1) for target in align(piece).targets.values()
    ]
    assert pieces == list(align(example).targets.values())
    carried = [[(m.score, m.kind) for m in target.mentions.values()] for target in pieces]
    assert carried == [[(0.5, 0)], [(1.0, None)]]


@pytest.mark.parametrize("attrs", [{"weights": [2]}, {"kinds": ["noun"]}, {"kinds": []}])
def test_bad_weights_and_kinds_are_refused(trained, attrs):
    with pytest.raises(ValueError, match="Give"):
        trained.update([example_with(trained, "We left [GPE Lyon].", **attrs)])


def test_a_trained_component_learns_kinds_and_saves_them(factory, trained):
    assert "kinds" not in (doc := trained(TEXTS[0])).spans["nested"].attrs
    example = example_with(trained, SENTENCES[0], kinds=["name", "nominal", "nominal"])
    for _ in range(25):
        trained.update([example])
    doc = blank(factory).from_bytes(trained.to_bytes())(TEXTS[0])
    assert doc.spans["nested"].attrs["kinds"] == ["nominal", "nominal", "name"]


def test_dropping_a_label_keeps_the_others(factory, trained):
    trained.get_pipe(factory).restrict_labels(["GPE", "PER"])
    loaded = blank(factory).from_bytes(trained.to_bytes())
    assert loaded.get_pipe(factory).labels == ("GPE", "PER")
    assert offsets(loaded(TEXTS[0])) == GOLD[0]
    assert trained.update(make_examples(trained, SENTENCES[:1]))[factory] < 5
