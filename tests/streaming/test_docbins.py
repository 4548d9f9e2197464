"""The sliced reader and writer against spaCy's own class."""

import pytest
import spacy
from spacy.tokens import DocBin
from spacy.vocab import Vocab

from spacy_nested.streaming import docbins

from ..helpers import SENTENCES, gold_doc


@pytest.fixture(scope="module")
def docs():
    nlp = spacy.blank("en")
    docs = [gold_doc(nlp, markup) for markup in ["", *SENTENCES, "", "", "word " * 1000]]
    for i, doc in enumerate(docs):
        doc.cats, doc.user_data["id"] = {"A": i}, i
    return docs


def describe(docs):
    return [(doc.to_json(), doc.user_data) for doc in docs]


@pytest.mark.parametrize("options", [{"store_user_data": True}, {"attrs": ["LEMMA"]}])
@pytest.mark.parametrize("slice_docs", [1, 2, 100])
def test_reading(docs, tmp_path, monkeypatch, options, slice_docs):
    monkeypatch.setattr(docbins, "_SLICE_DOCS", slice_docs)
    DocBin(docs=docs, **options).to_disk(path := tmp_path / "a.spacy")
    expected = describe(DocBin().from_disk(path).get_docs(Vocab()))
    assert describe(docbins.read_docs(path, Vocab())) == expected


def test_writing(docs, tmp_path):
    with docbins.DocBinWriter() as writer, (tmp_path / "a.spacy").open("wb") as stream:
        for some in (docs[:1], docs[1:4], docs[4:]):
            writer.add(DocBin(store_user_data=True, docs=some).to_bytes())
        writer.write(stream)
    whole = DocBin(store_user_data=True, docs=docs).to_bytes()
    assert DocBin(store_user_data=True).from_disk(tmp_path / "a.spacy").to_bytes() == whole
