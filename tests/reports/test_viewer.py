import io
import json
import re

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import html
from spacy.tokens import Doc, Span, SpanGroup

from spacy_nested import render
from spacy_nested.reports.pages import choose_colour, render_report, render_review
from spacy_nested.reports.tracks import line_up
from spacy_nested.reports.viewer import PageWriter, Sheet
from spacy_nested.spans.groups import read_marks
from spacy_nested.spans.mentions import Mark

from ..analysis.canned import report_on
from ..helpers import ROOT, gold_doc, mention_sets

NLP = spacy.blank("en")
HOSTILE = "</script></title><img/src=x/onerror='a'>\"&amp;{{7*7}}"
WORDS = st.sampled_from(
    ["a", "word", "x" * 30, "\n", " ", "<b>", "&lt;", "שלום", "北京", "42", "."]
)
_TEXT = "//*[@class='sn-line']//text()[not(ancestor::*[@class='sn-tag'])]"


def shown_text(page):
    return "".join(html.fromstring(page).xpath(_TEXT))


def shown_mentions(page):
    """Each mention's tag, text and head, joined again from the slices of its box."""
    mentions, by_lane = [], {}
    for part in html.fromstring(page).xpath("//*[@data-label]"):
        kind, *edges = part.get("class").split()
        words = "".join(part.xpath(".//text()[not(ancestor::*[@class='sn-tag'])]"))
        lane = part.get("style").partition("--lane:")[2]
        if "sn-first" in edges:
            assert lane not in by_lane or "closed" in by_lane[lane]
            by_lane[lane] = {"sn-tag": "", "sn-box": "", "sn-head": ""}
            mentions.append(by_lane[lane])
        by_lane[lane][kind] += part.text_content() if kind == "sn-tag" else words
        if "sn-last" in edges:
            by_lane[lane]["closed"] = True
    return sorted((m["sn-tag"], m["sn-box"], m["sn-head"]) for m in mentions)


@settings(max_examples=30)
@given(st.lists(st.tuples(WORDS, st.booleans()), min_size=10, max_size=10), mention_sets())
def test_the_text_and_every_mention_can_be_read_back(tokens, mentions):
    doc = Doc(NLP.vocab, *map(list, zip(*tokens, strict=True)))
    spans = [Span(doc, start, end, "ABC"[label]) for start, end, label in mentions]
    heads = [((span.start + span.end) // 2, span.end) for span in spans]
    pairs = zip(spans, heads, strict=True)
    expected = [(f"{span.label_} fine 0.25", span.text, doc[a:b].text) for span, (a, b) in pairs]
    attrs = {"scores": [0.25] * (len(spans) + 1), "heads": [*heads, None]}
    attrs |= {
        "subtypes": ["fine"] * len(spans) + [None],
        "anchors": [s.start for s in spans] + [None],
    }
    doc.spans["nested"] = SpanGroup(doc, spans=[*spans, doc[4:4]], attrs=attrs)
    page = render(doc)
    assert shown_text(page) == doc.text
    assert shown_mentions(page) == sorted([*expected, ("(no label) 0.25", "", "")])


def test_a_long_line_is_cut_between_sentences_and_never_in_a_mention():
    doc = gold_doc(NLP, "So [A one thing. Then another] came. " * 300)
    page = render(doc)
    lines = [line.text_content() for line in html.fromstring(page).find_class("sn-line")]
    assert len(lines) == 3 and all(line.endswith("came. ") for line in lines)
    assert shown_text(page) == doc.text
    assert shown_mentions(page) == [("A", "one thing. Then another", "")] * 300


def test_text_labels_and_titles_stay_text_and_nothing_is_fetched():
    def outline(page):
        assert not re.search(r"url\(|@import|https?:| (src|href)=", page)
        return {(node.tag, *sorted(node.attrib)) for node in html.fromstring(page).iter()}

    def viewer(word):
        doc = Doc(NLP.vocab, [word[:20], word, "\x00"], user_data={"id": word})
        attrs = {"anchors": [1], "scores": [0.5], "kinds": [word]}
        attrs |= {"heads": [(1, 2)], "subtypes": [word]}
        doc.spans["nested"] = SpanGroup(doc, spans=[Span(doc, 0, 2, word)], attrs=attrs)
        return render([doc, gold_doc(NLP, word)])

    def report(word):
        found = report_on([f"[{word} {word}] [A b]"], [f"{word} [{word}:0.5 b]"], n_worst=1)
        anchors = {"p": 0, "r": 0, "f": 0, "words": {word: {word: 1}}, "other_words": {}}
        scores = {"f": 0, "other_f": 0, "difference": 0, "interval": None}
        against = {
            "pipeline": word,
            "level": 1,
            **scores,
            "by_label": {word: scores},
            "changes": [],
        }
        change = dict.fromkeys(["id", "label", "text", "context"], word)
        change |= {"change": "lost", "score": None, "start": 0, "end": 1, "context_start": 0}
        found |= {"anchors": anchors, "predicted_key": word, "against": against}
        return render_report(found, word, [change])

    def review(word):
        row = dict.fromkeys(["id", "suggestion", "text", "label"], word)
        row |= {"finding": "label", "score": 1, "start": 0, "end": 1, "suggested_label": word * 2}
        marks = [Mark(0, 1, word)]
        passage = {"rows": [row, row], "text": word, "annotated": marks, "suggested": marks}
        return render_review([passage], word, [word])

    plain = "x" * len(HOSTILE)
    assert outline(viewer(HOSTILE)) == outline(viewer(plain))
    assert outline(report(HOSTILE)) == outline(report(plain))
    assert outline(review(HOSTILE)) == outline(review(plain))
    assert shown_mentions(viewer(HOSTILE)) == [
        (f"{HOSTILE} {HOSTILE} 0.50", f"{HOSTILE[:20]} {HOSTILE}", HOSTILE)
    ]
    assert shown_text(viewer(HOSTILE)).endswith("\N{SYMBOL FOR NULL} " + HOSTILE)


def test_a_report_needs_neither_scores_nor_errors():
    page = html.fromstring(render_report(report_on(["[A a]"], ["[A a]"], n_worst=1), "t"))
    assert "There is no error" in page.text_content() and not page.xpath("//svg")


def test_an_anchor_is_only_in_the_tooltip():
    doc = gold_doc(NLP, "[A the three banks]")
    doc.spans["nested"].attrs.update(anchors=[0])
    assert shown_mentions(render(doc)) == [("A", "the three banks", "")]
    doc.spans["nested"].attrs.update(heads=[(2, 3)], subtypes=["company"], kinds=["nominal"])
    (box,) = html.fromstring(render(doc)).find_class("sn-first")
    assert box.get("title") == "A, company, nominal, head: banks, anchor: the"


def test_a_label_has_one_colour_whatever_else_is_on_the_page():
    def colours(page):
        parts = html.fromstring(page).xpath("//*[@data-colour][@data-label]")
        return {(part.get("data-label"), part.get("data-colour")) for part in parts}

    markups = [f"[{label} x]" for label in ["person", *"ABCDEFGHIJKLMN"]]
    alone = set().union(*(colours(render(gold_doc(NLP, markup))) for markup in markups))
    assert colours(render(gold_doc(NLP, " ".join(markups[::-1])))) == alone
    report = report_on([" ".join(markups)], [" ".join("x" * len(markups))], n_worst=1)
    assert colours(render_report(report, "t")) == alone


@pytest.mark.parametrize(
    "meta",
    sorted(ROOT.glob("spacy_nested/pretrained/*/meta.json")),
    ids=lambda path: path.parent.name,
)
def test_the_labels_of_a_bundled_pipeline_have_different_colours(meta):
    (labels,) = filter(None, json.loads(meta.read_text(encoding="utf-8"))["labels"].values())
    assert len({choose_colour(label) for label in labels}) == len(labels)


def test_a_notebook_gets_the_body_alone():
    page = render([gold_doc(NLP, "[A a] </body>", "sc"), gold_doc(NLP, "", "sc")], spans_key="sc")
    fragment = page._repr_html_()
    assert page.startswith("<!DOCTYPE html>") and len(repr(page)) < 50
    assert "<style>" in fragment and "<head>" not in fragment and " id=" not in fragment
    assert shown_text(fragment) == "a </body>"


def test_what_cannot_be_shown_is_explained():
    with pytest.raises(TypeError, match=r"got a str. Pass nlp\(text\)"):
        render("Some text")
    with pytest.raises(ValueError, match=r"Doc 1 has no .* Run a pipeline"):
        render(NLP("a"))
    doc = gold_doc(NLP, "[A a]", "sc")
    with pytest.raises(ValueError, match=r"Pass one of \['sc'\]"):
        render(doc)
    doc.spans["sc"].attrs["anchors"] = [0, 0]
    with pytest.raises(ValueError, match="but 2 anchors"):
        render(doc, spans_key="sc")


def test_too_deep_a_text_is_refused_or_shown_under_a_notice():
    doc = NLP("a " * 3000)
    doc.spans["nested"] = [Span(doc, i, 3000, "A") for i in range(3000)]
    with pytest.raises(ValueError, match=r"3000 spans overlap .* can show 100"):
        render(doc)
    with PageWriter() as writer:
        writer.add([Sheet("", doc.text, read_marks(doc.spans["nested"]))])
        writer.write(output := io.BytesIO())
    assert b"The 3000 mentions of this text are not drawn" in output.getvalue()
    assert shown_text(output.getvalue()) == doc.text
    doc.spans["nested"] = [Span(doc, 0, 1, str(i)) for i in range(100)]
    assert len(shown_mentions(render(doc))) == 100


@given(mention_sets(), mention_sets())
def test_two_sets_of_mentions_are_lined_up_with_one_text(above, below):
    text = "".join(f"word{i} " for i in range(10))
    sides = [[Mark(6 * a, 6 * b - 1, "ABC"[n]) for a, b, n in side] for side in (above, below)]
    cells, n_hidden = line_up(text, *sides)
    assert "".join(cell.text for cell in cells) == text and n_hidden == 0
    assert all(len({bar.lane for bar in cell.bars}) == len(cell.bars) for cell in cells)
    covered = {}
    for cell in cells:
        for bar in cell.bars:
            key = (0 if bar.lane > 0 else 1), bar.mark
            assert bar.is_first == (key not in covered)
            covered[key] = covered.get(key, "") + cell.text
    assert covered == {(i, m): text[m.start : m.end] for i, side in enumerate(sides) for m in side}


@pytest.mark.slow
def test_annotate_writes_what_its_jsonl_holds(nested, tmp_path):
    texts = ["The daughter of the old doctor sailed.\r\nShe was <b>sad</b>.", "", "So it goes."]
    source = tmp_path / "in.jsonl"
    source.write_text("".join(json.dumps({"id": "\ud800", "text": t}) + "\n" for t in texts))
    assert nested("annotate", source, "-o", tmp_path / "out.html").exit_code == 0
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    records = map(json.loads, nested("annotate", source, "-o", "-").stdout.splitlines())
    expected = [(s["label"], r["text"][s["start"] : s["end"]]) for r in records for s in r["spans"]]
    assert expected
    assert sorted((tag.split()[0], text) for tag, text, _ in shown_mentions(page)) == sorted(
        expected
    )
    assert shown_text(page) == "".join(texts).replace("\r", "")
    assert html.fromstring(page).xpath("//*[@class='sn-title']//text()") == ["\\ud800"] * 3
