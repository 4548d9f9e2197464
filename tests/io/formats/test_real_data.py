"""The public corpora, and real samples of each format."""

import pytest
import spacy

from spacy_nested.analysis.partial_annotation import find_partial_annotation

from ...helpers import ROOT, convert_in_memory, mentions, read_corpus

GENIA = {"train": (15_022, 47_006), "dev": (1_669, 4_461), "test": (1_855, 5_596)}
LITBANK = {"train": (80, 6_892, 11_164), "dev": (10, 852, 1_422), "test": (10, 818, 1_326)}


@pytest.mark.slow
def test_genia_from_its_archive(nested, corpora, tmp_path):
    archive = corpora / "genia" / "GENIAcorpus3.02.tgz"
    nested("convert", archive, "--split", "genia", "-o", tmp_path)
    for part, expected in GENIA.items():
        docs = read_corpus(tmp_path / f"{part}.spacy")
        n_sentences = sum(len(list(doc.sents)) for doc in docs)
        assert (n_sentences, sum(len(doc.spans["nested"]) for doc in docs)) == expected
        assert find_partial_annotation(docs, "nested") == []

    configs = list(ROOT.glob("configs/*/*-genia.cfg"))
    assert configs
    for path in configs:
        nlp = spacy.util.load_model_from_config(spacy.util.load_config(path), auto_fill=True)
        n_reached = 0
        for gold in docs:
            doc = nlp.make_doc(gold.text)
            n_reached += sum(
                bool(doc.char_span(s.start_char, s.end_char)) for s in gold.spans["nested"]
            )
        assert n_reached >= 0.999 * GENIA["test"][1]


@pytest.mark.slow
@pytest.mark.parametrize("part", GENIA)
def test_genia_from_three_lines(corpora, part):
    docs = convert_in_memory(corpora / "genia" / "tagged" / f"{part}.data")
    assert (len(docs), sum(len(doc.spans["nested"]) for doc in docs)) == GENIA[part]
    assert docs[0].has_annotation("TAG", require_complete=True)


@pytest.mark.slow
@pytest.mark.parametrize("form", ["brat", "tsv"])
@pytest.mark.parametrize("part", LITBANK)
def test_litbank(nested, corpora, tmp_path, form, part):
    ids = corpora / "litbank" / "splits" / f"{part}.ids"
    options = ["--pretokenized", "--ids", ids, "-o", tmp_path / "a.spacy"]
    output = nested("convert", corpora / "litbank" / form, *options).output
    n_documents, n_sentences, n_mentions = LITBANK[part]
    assert f"documents: {n_documents}, mentions: {n_mentions}, sentences: {n_sentences}" in output
    assert find_partial_annotation(read_corpus(tmp_path / "a.spacy"), "nested") == []


@pytest.mark.slow
def test_every_sample_converts_or_holds_no_text(convert, samples, tmp_path):
    nested = convert.nested
    found = {}
    for path in (path for path in samples.rglob("*") if path.is_file()):
        options = ["--ends", "exclusive"] if "2line" in path.name else []
        result = nested("convert", path, "-o", tmp_path / "a.spacy", *options)
        if path.is_relative_to(samples / "ace"):
            assert result.exit_code == 1 and "holds no text" in result.stderr, path
        else:
            assert result.exit_code == 0, result.output
            found[path.name] = [
                m for doc in read_corpus(tmp_path / "a.spacy") for m in mentions(doc)
            ]
            assert found[path.name], path

    def squeezed(name):
        return [("".join(text.split()), label) for text, label in found[name]]

    assert squeezed("GUM_news_worship.tsv") == squeezed("GUM_news_worship.conllu")
    assert found["genia_test_context.json"] == found["genia_test.json"]
