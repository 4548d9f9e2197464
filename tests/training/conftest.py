import numpy
import pytest
import spacy
import srsly

from ..helpers import SENTENCES, TEXTS, gold_doc, parse, write_corpus


def write_jsonl(path, markups, **fields):
    """Write examples in the markup of `helpers` as an annotation tool would export them."""
    records = []
    for text, spans in map(parse, markups):
        spans = [{"start": start, "end": end, "label": label} for start, end, label in spans]
        records.append({"text": text, "spans": spans, **fields})
    srsly.write_jsonl(path, records)
    return path


@pytest.fixture
def export(tmp_path, monkeypatch):
    """The only file in the current folder: three documents of three sentences each."""
    monkeypatch.chdir(tmp_path)
    documents = [
        f"We met [PER the mayor of [GPE {city}]]. It rained in [GPE {city}]. So [PER {name}] left."
        for city, name in (("Lyon", "Anna"), ("Oslo", "Omar"), ("Lima", "Mei"))
    ]
    return write_jsonl(tmp_path / "export.jsonl", documents).name


@pytest.fixture(scope="session")
def tagged_corpus(tmp_path_factory):
    nlp = spacy.blank("en")
    docs = [gold_doc(nlp, markup) for markup in SENTENCES[:3]]
    for token in (token for doc in docs for token in doc):
        token.tag_, token.is_sent_start = token.shape_, token.i == 0
    return str(write_corpus(tmp_path_factory.mktemp("corpus") / "tagged.spacy", docs))


@pytest.fixture(scope="session")
def vectors(tmp_path_factory):
    nlp, random = spacy.blank("en"), numpy.random.default_rng(0)
    for word in sorted(set(" ".join(TEXTS[:3]).split())):
        nlp.vocab.set_vector(word, random.random(8, dtype="float32"))
    nlp.to_disk(folder := tmp_path_factory.mktemp("vectors"))
    return str(folder)
