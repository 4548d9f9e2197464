"""Uses and measures pages in Chromium: several viewers in a notebook, and a thousand documents."""

import math
from itertools import combinations
from pathlib import Path

import pytest
import spacy
from spacy.tokens import Span

from scripts.picture import BROWSER, measure
from spacy_nested import render

from ..helpers import gold_doc

pytestmark = [
    pytest.mark.skipif(BROWSER is None, reason="there is no chromium on the PATH"),
    pytest.mark.slow,
]

NLP = spacy.blank("en")
DEEP = "So [PER a friend of [PER the wife of [PER the mayor of [GPE a town on [LOC the Rhone]]]]]."
MIXED = "אתמול [PER ראש [ORG [GPE New York] Times]] הגיע"
CROWDED = "[A_LONG_LABEL I] [B [A_LONG_LABEL a]] [C [C [C [C [C b] c] d] e] f] " * 8


@pytest.fixture(scope="module")
def page():
    docs = [gold_doc(NLP, markup) for markup in (DEEP, MIXED, CROWDED, "a b c d e f g h")]
    docs[0].spans["nested"].attrs["scores"] = [0.5, 0.9, 0.7, 0.69, 0.95]
    docs[3].spans["nested"] = [Span(docs[3], i, i + 3, "X") for i in range(6)]
    cells = [(900, docs[0]), *((width, doc) for width in (900, 320) for doc in docs)]
    body = "".join(f"<div style='width:{w}px'>{render(d)._repr_html_()}</div>" for w, d in cells)
    script = Path(__file__).with_name("probe.js").read_text()
    return measure(f"<!DOCTYPE html><meta charset=utf-8>{body}", script, width=1000)


def overlap(a, b):
    """By more than the space that a font leaves around its letters."""
    return min(a[2], b[2]) - max(a[0], b[0]) > 1 and min(a[3], b[3]) - max(a[1], b[1]) > 3


def holds(outer, inner):
    return all(outer[i] - 3 <= inner[i] and inner[i + 2] <= outer[i + 2] + 3 for i in (0, 1))


def test_no_tag_covers_a_word_or_a_tag_and_each_is_in_its_box(page):
    assert [len(layout["tags"]) for layout in page["layouts"]] == [5, *[5, 3, 64, 6] * 2]
    for layout in page["layouts"]:
        rects = [*(rect for _, rect in layout["words"]), *(tag["rect"] for tag in layout["tags"])]
        assert not [pair for pair in combinations(rects, 2) if overlap(*pair)]
        assert all(holds(layout["frame"], rect) for rect in rects)
        assert all(any(holds(part, tag["rect"]) for part in tag["box"]) for tag in layout["tags"])


def test_words_keep_their_order_in_both_directions(page):
    from_left = sorted(page["layouts"][2]["words"], key=lambda word: word[1][0])
    assert [word for word, _ in from_left] == ["הגיע", "New", "York", "Times", "ראש", "אתמול"]


def test_the_controls_hide_mentions_of_their_own_viewer_only(page):
    everything = ["PER 0.95", "PER 0.69", "PER 0.70", "GPE 0.90", "LOC 0.50"]
    expected = [
        everything,
        ["PER 0.95", "PER 0.69", "PER 0.70", "LOC 0.50"],
        ["PER 0.95", "PER 0.70"],
        ["PER 0.95", "PER 0.70", "GPE 0.90"],
    ]
    for (used, other), tags in zip(page["states"], expected, strict=True):
        assert used == {"tags": tags, "boxes": len(tags), "status": f"Mentions: {len(tags)} of 5."}
        assert other == {"tags": everything, "boxes": 5, "status": "Mentions: 5 of 5."}


@pytest.fixture(scope="module")
def corpus_page():
    docs = []
    for i in range(1000):
        label = ["PER", "GPE", "ORG", "LOC", "FAC", "VEH", "WEA", "DNA", "RNA", "EVENT"][i % 10]
        place = "Oslo (Fjord)" if i % 250 == 100 else "Lyon"
        doc = gold_doc(NLP, f"Then [{label} the mayor\nof [{label} {place}]] left.")
        doc.spans["nested"].attrs.update(scores=[0.9, (i + 0.5) / 1000], kinds=["name", "nominal"])
        doc.user_data["id"] = f"doc-{i}"
        docs.append(doc)
    script = Path(__file__).with_name("probe_corpus.js").read_text()
    # `measure` lays everything out, whereas a reader's browser skips what is out of sight.
    skipping = "<style>.sn-lines, .sn-entry { content-visibility: auto !important }</style>"
    return measure(render(docs) + skipping, script, width=1200)


def test_search_and_filters_narrow_a_thousand_documents(corpus_page):
    def state(n_documents, n_mentions, n_matches=0):
        status = f"Documents: {n_documents} of 1000. Mentions: {n_mentions} of 2000."
        status += f" Matches: {n_matches}." if n_matches else ""
        return {"status": status, "sheets": n_documents, "entries": n_documents, "sum": n_mentions}

    assert corpus_page["states"] == {
        "start": state(1000, 2000),
        "phrase": state(4, 8, 4),
        "title": state(1, 2, 1),
        "kind": state(1000, 1000),
        "score": state(1000, 500),
        "label": state(1000, 450),
        "hideEmpty": state(450, 450),
    }
    assert corpus_page["highlights"] == 4


def test_the_index_and_the_search_scroll_to_their_document(corpus_page):
    assert corpus_page["atTop"] == {"index": "doc-700", "search": "doc-1"}


def test_ten_labels_have_clearly_different_colours(corpus_page):
    # In Oklab, a distance of 0.02 can just be seen.
    for part, least in (("fills", 0.06), ("edges", 0.1)):
        colours = [list(map(float, c[len("oklab(") : -1].split())) for c in corpus_page[part]]
        assert len(colours) == 10
        assert min(math.dist(a, b) for a, b in combinations(colours, 2)) > least
