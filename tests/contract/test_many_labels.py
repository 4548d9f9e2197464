"""No label is left unlearned because it is rare, or because some documents do not mark it."""

from random import Random

import pytest
from spacy.tokens import Doc, Span, SpanGroup
from spacy.training import Example
from spacy.util import fix_random_seed
from thinc.api import Adam

from ..helpers import blank

LABELS = [f"L{i}" for i in range(16)]
N_STEPS = {"anchor_region": 160, "nested_transition": 320}
SMALL = {"tok2vec": {"char_width": 0}, "encoder": {"width": 32}, "swap_rate": 0.0}


def make_example(nlp, labels, marked, random):
    """Each label has one name, so a model that misses it has failed to learn, not to guess."""
    words = [word for label in labels for word in (random.choice(["of", "by", "in"]), f"N{label}")]
    doc = Doc(nlp.vocab, words=words)
    spans = [Span(doc, 2 * i + 1, 2 * i + 2, x) for i, x in enumerate(labels) if x in marked]
    doc.spans["nested"] = SpanGroup(doc, spans=spans, attrs={"annotated_labels": marked})
    return Example(Doc(nlp.vocab, words=words), doc)


@pytest.mark.slow
@pytest.mark.parametrize("parts", [[LABELS], [LABELS[::2], LABELS[1::2]]], ids=["full", "partial"])
def test_every_label_is_learned(factory, parts):
    fix_random_seed(0)
    random, nlp = Random(0), blank(factory, model=SMALL)
    zipf = [1 / rank for rank in range(1, len(LABELS) + 1)]
    examples = [
        make_example(nlp, random.choices(LABELS, zipf, k=4), marked, random)
        for marked in parts * 240
    ]
    nlp.initialize(lambda: examples)
    optimizer = Adam(0.006)
    for _ in range(N_STEPS[factory]):
        nlp.update(random.sample(examples, 12), drop=0.2, sgd=optimizer)
    docs = [nlp(make_example(nlp, ["L0", x, "L1"], [], random).predicted) for x in LABELS]
    found = [[span.label_ for span in doc.spans["nested"]] for doc in docs]
    assert found == [["L0", label, "L1"] for label in LABELS]
