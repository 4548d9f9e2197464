import numpy
import pytest
import spacy
from spacy.vectors import Vectors
from thinc.api import Adam

from ..helpers import (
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
    snapshot,
)

pytestmark = pytest.mark.slow

SHORT = SENTENCES[:3]


@pytest.fixture(params=["tok2vec", "transformer"])
def listening(request, factory):
    """An initialized pipeline of an encoder and a component that listens to it."""
    nlp = spacy.blank("en")
    if request.param == "tok2vec":
        model, listener = CNN, LISTENER
    else:
        model = {"name": request.getfixturevalue("tiny_bert")}
        listener = {
            "@architectures": "spacy-transformers.TransformerListener.v1",
            "pooling": {"@layers": "reduce_mean.v1"},
        }
    nlp.add_pipe(request.param, name="encoder", config={"model": model})
    nlp.add_pipe(factory, config={"model": {"tok2vec": listener}})
    nlp.initialize(lambda: make_examples(nlp, SHORT))
    return nlp


def encoder_output(nlp):
    doc = nlp(TEXTS[0])
    return doc.tensor if doc.tensor.size else doc._.trf_data.tensors[0]


def test_a_listener_trains_saves_and_can_be_replaced(factory, listening, tmp_path):
    nlp = listening
    before = encoder_output(nlp)
    # Without decay, only gradients can move the encoder.
    learn(nlp, make_examples(nlp, ["", *SHORT, " "]), sgd=Adam(0.003, L2=0.0))
    assert not numpy.allclose(encoder_output(nlp), before, atol=0.01)
    expected = snapshot(nlp(TEXTS[0]))
    nlp.to_disk(tmp_path / "shared")
    assert snapshot(spacy.load(tmp_path / "shared")(TEXTS[0])) == expected

    with nlp.select_pipes(disable="encoder"), pytest.raises(ValueError, match="only zeros"):
        nlp(TEXTS[0])
    nlp.replace_listeners("encoder", factory, ["model.tok2vec"])
    nlp.remove_pipe("encoder")
    nlp.to_disk(tmp_path / "alone")
    assert snapshot(spacy.load(tmp_path / "alone")(TEXTS[0])) == expected


def test_a_listener_copes_with_batches_that_teach_nothing(factory, listening):
    nlp = listening
    for examples in (
        make_examples(nlp, SHORT, key="other"),
        make_examples(nlp, [""]),
        make_examples(nlp, [" "]),
    ):
        assert nlp.update(examples)[factory] == 0
    assert nlp.update(make_examples(nlp, SHORT, key="other") + make_examples(nlp, SHORT))[factory]
    assert [offsets(doc) for doc in nlp.pipe(["", " "])] == [[], []]


def test_a_frozen_encoder_feeds_a_learning_component(factory, listening):
    nlp = listening
    before = encoder_output(nlp)
    options = {"exclude": ["encoder"], "annotates": ["encoder"], "sgd": Adam(0.003)}
    losses = [nlp.update(make_examples(nlp, SHORT), **options)[factory] for _ in range(40)]
    assert losses[-1] < losses[0] / 2
    numpy.testing.assert_array_equal(encoder_output(nlp), before)


def test_a_shared_encoder_learns_from_others_when_there_is_no_gold(factory):
    nlp = spacy.blank("en")
    nlp.add_pipe("tok2vec", config={"model": CNN})
    nlp.add_pipe("tagger", config={"model": {"tok2vec": LISTENER}})
    nlp.add_pipe(factory, config={"model": {"tok2vec": LISTENER}})
    tagged = make_examples(nlp, SHORT, key="other")
    for example in tagged:
        for token in example.reference:
            token.tag_ = token.shape_
    with pytest.warns(UserWarning, match="3 of 6 training documents have no"):
        nlp.initialize(lambda: tagged + make_examples(nlp, SHORT))
    before = encoder_output(nlp)
    for _ in range(3):
        nlp.update(tagged, sgd=Adam(0.01, L2=0.0))
    assert not numpy.allclose(encoder_output(nlp), before, atol=0.01)


@pytest.mark.parametrize(
    "model",
    [
        {"tok2vec": CNN, "encoder": None},
        {"tok2vec": {"char_encoder": "lstm"}, "encoder": {"depth": 2, "width": 32}},
        {"tok2vec": {"char_width": 0, "word_dropout": 0.0}},
    ],
    ids=["embedded tok2vec", "character lstm", "no characters"],
)
def test_other_encoders_learn_and_load(factory, model):
    nlp, examples = initialized(factory, SHORT, model=model)
    learn(nlp, examples, sgd=Adam(0.005))
    restored = blank(factory, model=model).from_bytes(nlp.to_bytes())
    assert snapshot(restored(TEXTS[0])) == snapshot(nlp(TEXTS[0]))


def test_static_vectors_carry_over_to_unseen_words(factory):
    nlp = blank(factory, model={"tok2vec": {"char_width": 0, "max_words": 0}})
    for words, vector in (("lyon oslo", [1, 0, 0]), ("Anna Ruth", [0, 1, 0]), ("rain", [0, 0, 1])):
        for word in words.split():
            nlp.vocab.set_vector(word, numpy.array(vector, dtype="float32"))
    examples = make_examples(nlp, ["See [GPE Lyon]", "See [PER Anna]", "See rain"])
    nlp.initialize(lambda: examples)
    learn(nlp, examples, sgd=Adam(0.005))
    assert [offsets(doc) for doc in nlp.pipe(["See Oslo", "See Ruth"])] == [
        [(4, 8, "GPE")],
        [(4, 8, "PER")],
    ]
    assert nlp.vocab["rain"].vector.tolist() == [0, 0, 1]

    nlp.vocab.vectors = Vectors()
    with pytest.raises(ValueError, match="trained with word vectors of width 3"):
        nlp("See Oslo")


def test_floret_vectors_are_read(factory):
    nlp = blank(factory)
    table = numpy.random.normal(size=(50, 8)).astype("float32")
    nlp.vocab.vectors = Vectors(
        strings=nlp.vocab.strings, data=table, mode="floret", minn=2, maxn=3, hash_count=1
    )
    examples = make_examples(nlp, SHORT)
    nlp.initialize(lambda: examples)
    learn(nlp, examples, sgd=Adam(0.005))
    assert offsets(nlp(TEXTS[0])) == GOLD[0]


def test_required_vectors_must_exist(factory):
    with pytest.raises(ValueError, match="has no word vectors"):
        initialized(factory, model={"tok2vec": {"static_vectors": True}})


def test_pos_is_read_from_the_predicted_doc_or_fails_loudly(factory):
    markups = ["See [PER Paris]", "See [GPE Paris]"]
    nlp, examples = initialized(factory, markups, model={"tok2vec": {"pos_attr": "TAG"}})
    for example in examples:
        example.reference[1].tag_ = example.reference.spans["nested"][0].label_
    with pytest.raises(ValueError, match=r"has no such tags.*annotating_components"):
        nlp.update(examples)

    for example in examples:
        example.predicted[1].tag_ = example.reference[1].tag_
    for _ in range(100):
        nlp.update(examples)
    assert nlp.evaluate(examples)["spans_nested_f"] == 1.0
