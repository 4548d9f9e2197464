"""A list of terms as a teacher."""

from random import Random

import pytest
import spacy
import srsly

from spacy_nested.pretrained.loading import load_pipeline
from spacy_nested.training.distillation.unlisted import TermTeacher

from ...helpers import mentions

RANDOM = Random(0)


def invent(ending, n):
    return ["".join(RANDOM.choices("bdklmprstaeiou", k=6)) + ending for _ in range(n)]


DRUGS, DISEASES, TOWNS = invent("mycin", 40), invent("itis", 40), invent("ton", 80)
TEXTS = [
    "Doctors gave {} against severe {}. They live in {} now.".format(
        *map(RANDOM.choice, (DRUGS[1:], DISEASES[1:], TOWNS))
    )
    for _ in range(200)
]


@pytest.fixture
def terms(tmp_path):
    rows = [f"{x},drug" for x in DRUGS[20:]] + [f"{x},disease" for x in DISEASES[20:]]
    (path := tmp_path / "terms.csv").write_text("\n".join(["term,label", *rows]))
    return str(path)


def test_unlisted_terms_are_not_taught_as_no_mention(terms):
    labels = dict.fromkeys(DRUGS, "drug") | dict.fromkeys(DISEASES, "disease")
    n_unlisted = n_found = n_denied = 0
    for text, marks, coverage in TermTeacher(load_pipeline(terms), TEXTS).label(TEXTS):
        found = {text[mark.start : mark.end]: mark.label for mark in marks}
        assert found.items() <= labels.items()
        assert coverage.covers(text.index("They"), len(text), "drug")
        for word in (word for word in DRUGS[:20] + DISEASES[:20] if word in text):
            n_unlisted, n_found = n_unlisted + 1, n_found + (word in found)
            start = text.index(word)
            n_denied += word not in found and coverage.covers(start, start + 1, labels[word])
    assert n_found > 0.5 * n_unlisted and n_denied < 0.15 * n_unlisted


def test_a_list_that_the_texts_hardly_use_is_refused(terms, nested, tmp_path):
    srsly.write_jsonl(tmp_path / "texts.jsonl", [{"text": text} for text in TEXTS[:3]])
    result = nested("distill", terms, tmp_path / "texts.jsonl", "-o", tmp_path / "run")
    assert "List more terms" in result.stderr


@pytest.mark.slow
def test_the_student_finds_terms_that_are_in_neither_list_nor_texts(terms, nested, tmp_path):
    srsly.write_jsonl(tmp_path / "texts.jsonl", [{"text": text} for text in TEXTS])
    short = ("--training.max_steps", 60, "--training.batcher.size", 100)
    nested("distill", terms, tmp_path / "texts.jsonl", "-o", tmp_path / "run", *short)
    student = spacy.load(tmp_path / "run" / "model-best")
    doc = student(f"Doctors gave {DRUGS[0]} against severe {DISEASES[0]}. They live in Oslo now.")
    assert mentions(doc) == [(DRUGS[0], "drug"), (DISEASES[0], "disease")]
