import pytest
from thinc.api import Adam

from ...helpers import SENTENCES, TEXTS, blank, initialized, learn, network

BILSTM = {"@architectures": "spacy_nested.BiLSTM.v1", "width": 24}
PAPER = {
    "tok2vec": {"char_encoder": "lstm"},
    "encoder": {**BILSTM, "width": 32},
    "region_encoder": BILSTM,
    "n_slots": 1,
    "distance_bias": False,
    "boundary_loss": "margin",
    "max_length": 6,
}


@pytest.mark.slow
def test_the_papers_model_learns_and_gives_anchors():
    nlp, examples = initialized("anchor_region", [SENTENCES[0]], model=PAPER, threshold=0.0)
    learn(nlp, examples, sgd=Adam(0.005))
    doc = nlp("\n" + TEXTS[0].replace(" ", "  "))
    group = doc.spans["nested"]
    aunt, mayor, lyon = (doc[i].text for i in group.attrs["anchors"])
    assert (aunt in ("'s", "aunt"), mayor in ("the", "mayor", "of"), lyon) == (True, True, "Lyon")


def test_separate_encoders_feed_separate_networks():
    nlp, examples = initialized("anchor_region", [SENTENCES[0]], model=PAPER)
    examples[0].reference.spans["nested"] = []  # no mentions, so no region loss
    nlp.update(examples, sgd=False)
    moved = [
        any(parameter.grad.any() for parameter in encoder.parameters())
        for encoder in network(nlp, "anchor_region").encoders
    ]
    assert moved == [True, False]


def test_what_the_papers_model_cannot_learn_is_counted():
    with pytest.warns(UserWarning, match=r"(?s)3 of 9 gold.*n_slots = 1.*max_length = 6"):
        initialized("anchor_region", model=PAPER)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ({"boundary_loss": "hinge"}, "boundary_loss is 'hinge'"),
        ({"n_slots": 0}, "n_slots is 0"),
        ({"encoder": None, "region_encoder": BILSTM}, "encoder is null"),
    ],
)
def test_bad_settings_are_named(model, message):
    with pytest.raises(ValueError, match=message):
        blank("anchor_region", model=model)
