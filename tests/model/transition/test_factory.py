import pytest
import spacy
from spacy.tokens import Span
from thinc.api import Adam

from ...helpers import (
    CNN,
    GOLD,
    LISTENER,
    SENTENCES,
    TEXTS,
    blank,
    initialized,
    learn,
    make_examples,
    offsets,
)

PAPER = {
    "tok2vec": {"char_encoder": "lstm"},
    "encoder": None,
    "buffer_width": 32,
    "hidden_width": 0,
    "composition_tanh": False,
    "labels_per_span": 1,
}


@pytest.mark.slow
def test_the_papers_model_learns_and_any_beam_decodes_it(tmp_path):
    nlp, examples = initialized("nested_transition", SENTENCES[::2], model=PAPER)
    optimizer = Adam(0.005, L2=1e-4, L2_is_weight_decay=False, grad_clip=3.0)
    learn(nlp, examples, sgd=optimizer, drop=0.2)
    nlp.to_disk(tmp_path)
    for width in (1, 50):
        loaded = spacy.load(tmp_path, config={"components.nested_transition.beam_width": width})
        assert loaded.get_pipe("nested_transition").cfg["beam_width"] == width
        doc = loaded(TEXTS[0])
        assert (offsets(doc), list(doc.spans["nested"].attrs)) == (
            GOLD[0],
            ["scores", "known_labels"],
        )


def test_crossing_gold_is_counted():
    nlp = blank("nested_transition")
    (example,) = make_examples(nlp, ["[A a b] c"])
    example.reference.spans["nested"].append(Span(example.reference, 1, 3, "A"))
    with pytest.warns(UserWarning, match=r"(?s)1 of 2 gold.*1 crossing an earlier.*'b c'"):
        nlp.initialize(lambda: [example])


def test_a_beam_needs_a_width():
    with pytest.raises(ValueError, match="beam_width is 0"):
        blank("nested_transition", beam_width=0)


@pytest.mark.slow
def test_both_algorithms_share_an_encoder_under_different_keys(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("tok2vec", config={"model": CNN})
    model = {"tok2vec": LISTENER, "encoder": None}
    nlp.add_pipe("anchor_region", config={"model": model})
    nlp.add_pipe("nested_transition", config={"model": model, "spans_key": "parsed"})
    nlp.config["training"]["score_weights"]["spans_parsed_f"] = 1.0
    examples = make_examples(nlp, SENTENCES[:3])
    for example in examples:
        example.reference.spans["parsed"] = list(example.reference.spans["nested"])
    optimizer = nlp.initialize(lambda: examples, sgd=Adam(0.005))
    for _ in range(100):
        nlp.update(examples, sgd=optimizer)
    nlp.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    assert loaded.get_pipe("tok2vec").listening_components == ["anchor_region", "nested_transition"]
    scores = loaded.evaluate(examples)
    assert (scores["spans_nested_f"], scores["spans_parsed_f"]) == (1.0, 1.0)
