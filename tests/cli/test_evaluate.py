import json

import pytest
import spacy
from lxml import html
from spacy.tokens import Doc, Span

import spacy_nested

from ..evaluation.canned import report_on
from ..helpers import ROOT, SENTENCES, gold_doc, make_examples, write_corpus

NLP = spacy.blank("en")


@pytest.fixture
def corpus(tmp_path):
    docs = [*(gold_doc(NLP, markup) for markup in SENTENCES), NLP("Nobody has read this.")]
    return write_corpus(tmp_path / "dev.spacy", docs)


def save_ruler(path, factory, patterns):
    nlp = spacy.blank("en")
    nlp.add_pipe(factory).add_patterns([{"label": "X", "pattern": p} for p in patterns])
    nlp.to_disk(path)
    return path


def test_the_starter_gets_spacys_scores(nested, corpus, tmp_path):
    output = nested("evaluate", "starter", corpus, "-o", tmp_path / "r.json").output
    report = json.loads((tmp_path / "r.json").read_text())
    nlp = spacy_nested.load_starter()
    assert report["f"] == nlp.evaluate(make_examples(nlp))["spans_nested_f"] > 0
    assert f"{100 * report['f']:.2f}" in output
    for part in ("Documents: 5, gold mentions: 9", "Documents left out", "anchor detector"):
        assert part in output


def test_every_key_of_the_report_is_documented():
    manual = (ROOT / "docs" / "evaluation.md").read_text(encoding="utf-8")
    report = report_on(["[A a]", "[A b]"], ["[A:0.5 a]", "b"])
    parts = report["interval"], report["best"], report["errors"], report["calibration"]
    keys = [key for part in (report, *parts, report["calibration"]["bins"][0]) for key in part]
    assert [key for key in keys if f"`{key}`" not in manual] == []


def test_the_page_has_plots_and_the_worst_sentences(nested, corpus, tmp_path):
    nested("evaluate", "starter", corpus, "-o", tmp_path / "r.html")
    page = html.parse(tmp_path / "r.html").getroot()
    assert len(page.xpath("//svg[@role='img'][.//polyline]")) == 3
    assert page.xpath("//td[.='anchor detector']")
    sides = page.xpath("//*[@class='side']/text()")
    assert sides and sides == ["gold", "predicted"] * (len(sides) // 2)


def test_gold_tokens_bring_their_sentences_and_tags(nested, tmp_path):
    doc = Doc(NLP.vocab, ["a", "b", "c"], [False, True, False], pos=["X", "NOUN", "X"])
    doc[1].is_sent_start = True
    doc.spans["gold"] = [Span(doc, 1, 2, "X")]
    corpus = write_corpus(tmp_path / "dev.spacy", [doc])
    pattern = [{"ORTH": "b", "IS_SENT_START": True, "POS": "NOUN"}]
    tagged = save_ruler(tmp_path / "tagged", "span_ruler", [pattern])
    output = nested("evaluate", tagged, corpus, "--spans-key", "gold", "--gold-tokens").output
    assert "Documents: 1, gold mentions: 1, predicted: 1, correct: 1." in output
    assert "under 'ruler'" in output and "without a probability: 1" in output
    flat = save_ruler(tmp_path / "flat", "entity_ruler", ["ab"])
    output = nested("evaluate", flat, corpus, "--spans-key", "gold").output
    assert "1 predicted, 0 correct." in output and "under 'ents'" in output


def test_unusable_input_is_explained(nested, corpus, tmp_path):
    def error(*args):
        result = nested("evaluate", *args)
        assert result.exit_code == 1
        return result.stderr

    blank = tmp_path / "blank"
    NLP.to_disk(blank)
    (tmp_path / "bad.spacy").write_text("text")
    assert "must end in .json or .html" in error(blank, corpus, "-o", "r.csv")
    assert "Cannot load the pipeline" in error(tmp_path / "absent", corpus)
    assert "Check the path" in error(blank, tmp_path / "absent.spacy")
    assert "is not a DocBin" in error(blank, tmp_path / "bad.spacy")
    assert "under ['nested']: pass one" in error(blank, corpus, "--spans-key", "sc")
    assert "writes neither doc.spans nor doc.ents" in error(blank, corpus)
    assert "--gpu-id 99" in error(blank, corpus, "--gpu-id", 99)
