import pytest
import spacy
from spacy.training import Example
from thinc.api import Adam, fix_random_seed

from ..helpers import (
    GOLD,
    SENTENCES,
    TEXTS,
    blank,
    initialized,
    learn,
    make_examples,
    network,
    offsets,
    weights,
)


def test_learns_five_sentences_exactly_within_300_default_updates(trained):
    docs = list(trained.pipe(TEXTS))
    assert [offsets(doc) for doc in docs] == GOLD
    assert [len(span) for span in docs[3].spans["nested"]] == [70]
    assert trained.evaluate(make_examples(trained))["spans_nested_f"] == 1.0


def test_one_seed_gives_one_model(factory):
    def train(seed):
        fix_random_seed(seed)
        nlp, examples = initialized(factory)
        for _ in range(3):
            nlp.update(examples, drop=0.2)
        return weights(nlp, factory)

    assert train(1) == train(1) != train(2)


def test_docs_without_the_key_give_no_loss_and_no_step(factory, trained):
    before = weights(trained, factory)
    assert trained.update(make_examples(trained, key="other")) == {factory: 0.0}
    assert weights(trained, factory) == before


def test_docs_without_the_key_add_nothing_to_a_batch(factory, trained):
    def loss(examples):
        fix_random_seed(0)
        return trained.update(examples, sgd=False)[factory]

    annotated = make_examples(trained)
    assert loss(make_examples(trained, key="other") + annotated) == loss(annotated)


def test_an_empty_group_is_a_negative_example(factory, trained):
    assert trained.update(make_examples(trained, [TEXTS[0]]))[factory] > 1.0


def test_empty_and_blank_docs_can_be_trained_on(factory, trained):
    for markups in ([""], [" \n "], ["", "\n"]):
        assert trained.update(make_examples(trained, markups)) == {factory: 0.0}
    assert trained.update(make_examples(trained, ["", SENTENCES[0], " "]))[factory] > 0


def test_gradients_accumulate_until_the_step(factory, trained):
    examples = make_examples(trained)
    gradients = []
    for _ in range(2):
        fix_random_seed(0)
        trained.update(examples, sgd=False)
        gradients.append(next(network(trained, factory).parameters()).grad.clone())
    assert gradients[0].any()
    assert gradients[1].allclose(2 * gradients[0], atol=1e-6)


def test_training_dropout_reaches_the_network(factory, trained):
    examples = make_examples(trained)
    losses = [trained.update(examples, drop=drop, sgd=False)[factory] for drop in (0.0, 0.95)]
    assert losses[1] > 2 * losses[0]


def test_training_resumes_from_disk(factory, trained, tmp_path):
    trained.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    optimizer = nlp.resume_training()
    assert weights(nlp, factory) == weights(trained, factory)
    learn(nlp, make_examples(nlp, [*SENTENCES, "Snow fell on [GPE Oslo]."]), sgd=optimizer)


@pytest.mark.parametrize("use_radam", [False, True])
@pytest.mark.slow
def test_a_label_can_be_added_in_the_middle_of_training(factory, trained, tmp_path, use_radam):
    optimizer = trained.resume_training(sgd=Adam(0.001, use_averages=True))
    optimizer.use_radam = use_radam
    for _ in range(5):
        trained.update(make_examples(trained), sgd=optimizer)
    pipe = trained.get_pipe(factory)
    labels = pipe.labels
    assert (pipe.add_label("BOAT"), pipe.add_label("BOAT")) == (1, 0)
    assert pipe.labels == (*labels, "BOAT")
    with trained.use_params(optimizer.averages):
        assert [offsets(doc) for doc in trained.pipe(TEXTS)] == GOLD

    examples = make_examples(trained, [*SENTENCES[:3], "Storms sank [BOAT our ferry]."])
    learn(trained, examples, sgd=optimizer)
    trained.to_disk(tmp_path)
    assert offsets(spacy.load(tmp_path)(examples[-1].text)) == offsets(examples[-1].reference)


def test_a_new_label_in_the_data_is_added_with_a_warning(factory, trained):
    with pytest.warns(UserWarning, match="added the new label 'BOAT'"):
        trained.update(make_examples(trained, ["Storms sank [BOAT our ferry]."]))
    assert trained.get_pipe(factory).labels[-1] == "BOAT"


def test_gold_with_other_tokens_is_aligned(factory):
    nlp = blank(factory)
    words = ["We", "met", "O", "'", "Hara", "today"]
    reference = spacy.tokens.Doc(nlp.vocab, words=words, spaces=[1, 1, 0, 0, 1, 0])
    reference.spans["nested"] = [spacy.tokens.Span(reference, 2, 5, "PER")]
    example = Example(nlp.make_doc(reference.text), reference)
    assert len(example.predicted) != len(reference)
    nlp.initialize(lambda: [example])
    learn(nlp, [example])


def test_mentions_are_learned_across_windows(factory):
    filler = "and so on " * 3
    markup = f"{filler}[PER the very old mayor of [GPE Lyon]] {filler}to [GPE Oslo] {filler}"
    nlp, examples = initialized(factory, [markup], model={"window": 6})
    learn(nlp, examples)
