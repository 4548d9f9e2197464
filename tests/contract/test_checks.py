import pytest
import spacy
from spacy.tokens import Doc, Span
from spacy.training import Example

from ..helpers import SENTENCES, TEXTS, blank, initialized, make_examples


def test_gold_under_another_key_names_it(factory):
    nlp = blank(factory)
    nlp.get_pipe(factory).add_label("PER")
    with pytest.raises(ValueError, match='spans_key = "sc"'):
        nlp.initialize(lambda: make_examples(nlp, key="sc"))


def test_gold_in_ents_says_how_to_copy_it(factory):
    nlp = blank(factory)
    example = Example.from_dict(nlp.make_doc("See Lyon"), {"entities": [(4, 8, "GPE")]})
    with pytest.raises(ValueError, match=r"doc.spans\['nested'\] = list\(doc.ents\)"):
        nlp.initialize(lambda: [example])


def test_absent_gold_stops_the_start(factory):
    nlp = blank(factory)
    with pytest.raises(ValueError, match="no labelled mention"):
        nlp.initialize(lambda: make_examples(nlp, TEXTS))
    with pytest.raises(ValueError, match="no training examples"):
        nlp.initialize()


def test_labels_can_be_given_ahead(factory):
    nlp = blank(factory)
    nlp.get_pipe(factory).add_label("Z")
    nlp.initialize()
    assert "nested" in nlp("Some text").spans
    nlp.get_pipe(factory).initialize(lambda: make_examples(nlp), labels=["Y"])
    assert nlp.get_pipe(factory).label_data == ["Z", "Y", "GPE", "ORG", "PER"]
    with pytest.raises(ValueError, match="non-empty string"):
        nlp.get_pipe(factory).add_label("")


def test_unreachable_gold_is_counted_by_cause(factory):
    nlp = blank(factory, model={"window": 4})
    examples = make_examples(nlp, ["[A a b c d e] [A f] [A left. Then]", "[A a b c d e]"])
    gold = Doc(nlp.vocab, words=["CD", "28", "\n", "x"], spaces=[False] * 4)
    gold.spans["nested"] = [
        Span(gold, *span) for span in [(0, 1, "A"), (2, 3, "A"), (2, 4, "A"), (3, 4)]
    ]
    examples.append(Example(nlp.make_doc(gold.text), gold))
    with pytest.warns(UserWarning, match="7 of 8 gold mentions") as caught:
        nlp.initialize(lambda: examples)
    for line in (
        "2 longer than model.window = 4",
        "1 across a sentence boundary",
        "1 not on token boundaries: use a finer tokenizer, such as spacy_nested.FineTokenizer.v1",
        "For example, 'CD' at character 0",
        "1 empty or only white space",
        "1 edged with white space",
        "1 without a label",
    ):
        assert line in str(caught[0].message)
    assert nlp.update(examples)[factory] > 0  # and no second warning, which would be an error


def test_unreachable_gold_is_counted_in_resumed_training(trained):
    examples = make_examples(trained, ["He [PER left. Then] she did."])
    with pytest.warns(UserWarning, match="so far, 1 gold mentions") as caught:
        for _ in range(3):
            trained.update(examples)
    assert len(caught) == 1


def test_resumed_training_without_gold_warns(factory, trained):
    nlp = blank(factory).from_bytes(trained.to_bytes())
    with pytest.warns(UserWarning, match="has learned nothing"):
        for _ in range(20):
            nlp.update(make_examples(nlp, SENTENCES[:1], key="sc"))


def test_another_key_takes_over_the_score_weights(factory):
    nlp = blank(factory, spans_key="x")
    nlp.initialize(lambda: make_examples(nlp, key="x"))
    weights = nlp.config["training"]["score_weights"]
    assert {name for name, weight in weights.items() if weight} == {"spans_x_f"}
    assert "spans_x_f" in nlp.evaluate(make_examples(nlp, key="x"))


def test_a_sentence_setter_must_annotate_in_training(factory):
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe(factory)
    with pytest.warns(UserWarning, match="Add 'sentencizer' to training.annotating_components"):
        nlp.initialize(lambda: make_examples(nlp))

    nlp.config["training"]["annotating_components"] = ["sentencizer"]
    nlp.initialize(lambda: make_examples(nlp))
    nlp.update(make_examples(nlp), annotates=["sentencizer"])
    nlp(" ".join(TEXTS))
    nlp.remove_pipe("sentencizer")
    with pytest.warns(UserWarning, match="trained on given sentences, but this Doc has none"):
        nlp(" ".join(TEXTS))


def test_dev_data_without_the_key_warns(factory):
    nlp, _ = initialized(factory)
    with pytest.warns(UserWarning, match="None of the 5 evaluation documents"):
        assert nlp.evaluate(make_examples(nlp, key="sc"))["spans_nested_f"] is None
