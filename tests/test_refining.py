"""The last stage of `general`'s training, on a made-up encoding of a few sentences."""

import numpy
import pytest
import spacy
from spacy.tokens import DocBin
from spacy.training import Example

from scripts.bundled import in_memory
from scripts.bundled.general.refining import refine
from scripts.bundled.general.teacher import train_teacher
from spacy_nested.training.distillation.passages import Passage

from .helpers import SENTENCES, gold_doc, mentions


@pytest.mark.slow
def test_a_student_learns_its_passages_along_with_the_hints(tmp_path, monkeypatch):
    monkeypatch.setattr(in_memory, "BATCH_WORDS", 100)
    spacy.util.fix_random_seed(0)
    nlp, random = spacy.blank("en"), numpy.random.default_rng(0)
    gold = [gold_doc(nlp, markup) for markup in (SENTENCES[3], SENTENCES[0], SENTENCES[2])]
    encoded = [nlp.make_doc(doc.text) for doc in gold[:2]]
    (tmp_path / "encoded").mkdir()
    DocBin(docs=encoded).to_disk(tmp_path / "encoded" / "0.spacy")
    for doc in encoded:
        doc.tensor = random.normal(size=(len(doc), 16)).astype("float32")
    numpy.save(tmp_path / "encoded" / "0.npy", numpy.concatenate([d.tensor for d in encoded]))
    train_teacher(list(map(Example, encoded, gold))).to_disk(tmp_path / "teacher")
    monkeypatch.setattr("scripts.bundled.general.refining._N_COMPONENTS", 8)

    nlp.add_pipe("anchor_region")
    nlp.initialize(lambda: [Example(doc, doc) for doc in gold])
    first, second, third = (Passage.of_gold(doc, "nested") for doc in gold)
    third = third._replace(marks=[mark._replace(score=0.9) for mark in third.marks])
    refine(nlp, described=[first], gold=[second], plain=[third], teachers=tmp_path, n_steps=200)
    assert sorted(mentions(nlp(gold[1].text))) == sorted(mentions(gold[1]))
    assert ("Boston", "GPE") in mentions(nlp(gold[2].text))
