"""Uses and measures pages in Chromium: viewers in a notebook, a thousand documents, reports."""

import math
from itertools import combinations, pairwise
from pathlib import Path

import pytest
import spacy
from spacy.tokens import Span

from scripts.picture import BROWSER, open_browser
from spacy_nested import render
from spacy_nested.analysis.review import make_passage, rank_findings
from spacy_nested.reports.pages import render_report, render_review
from spacy_nested.spans.mentions import Mark

from ..analysis.canned import report_on
from ..analysis.test_review import with_candidates
from ..helpers import gold_doc

pytestmark = [
    pytest.mark.skipif(BROWSER is None, reason="there is no chromium on the PATH"),
    pytest.mark.slow,
]

NLP = spacy.blank("en")
LABELS = ["PER", "GPE", "ORG", "LOC", "FAC", "VEH", "WEA", "DNA", "RNA", "EVENT"]
DEEP = "So [PER a friend of [PER the wife of [PER the mayor of [GPE a town on [LOC the Rhone]]]]]."
MIXED = "אתמול [PER ראש [ORG [GPE New York] Times]] הגיע"
CROWDED = "[A_LONG_LABEL I] [B [A_LONG_LABEL a]] [C [C [C [C [C b] c] d] e] f] " * 8


# This waits until the page has not moved for longer than a jump takes to settle.
SETTLE = """async () => {
  for (let still = 0, y; still < 15; y = scrollY) {
    await new Promise(requestAnimationFrame);
    still = y === scrollY ? still + 1 : 0;
  }
}"""
TITLE_AT_TOP = """() => {
  const bars = [...document.querySelectorAll(".sn-toolbar, .sn-controls")];
  const top = Math.max(...bars.map((bar) => bar.getBoundingClientRect().bottom));
  const sheets = [...document.querySelectorAll(".sn-sheet")];
  return sheets.find((s) => s.getBoundingClientRect().bottom > top + 2).firstElementChild.innerText;
}"""
HIGHLIGHTS = "(name) => [...CSS.highlights.get(name)].map((range) => range.toString())"


@pytest.fixture(scope="module")
def visit():
    """Opens a page in a window of some width. An error in its script fails the tests."""
    errors = []
    with open_browser() as browser:
        tab = browser.new_page()
        tab.set_default_timeout(120_000)
        tab.on("pageerror", lambda error: errors.append(error))

        def visit(page, width=1200):
            tab.goto("about:blank")
            tab.set_viewport_size({"width": width, "height": 700})
            tab.set_content(page)
            return tab

        yield visit
    assert errors == []


def status(tab):
    return tab.inner_text(".sn-status").strip()


def tick(tab, words):
    tab.locator(".sn-controls label", has_text=words).first.dispatch_event("click")


def counts(tab, field):
    filters = tab.locator(f".sn-filter:has([name={field}])").all_inner_texts()
    return {name: int(n) for name, n in (text.strip().rsplit(maxsplit=1) for text in filters)}


def shown(tab, selector):
    script = "(all) => all.filter((e) => !e.closest('[hidden]')).map((e) => e.textContent)"
    return tab.eval_on_selector_all(selector, script)


@pytest.fixture(scope="module")
def page(visit):
    docs = [gold_doc(NLP, markup) for markup in (DEEP, MIXED, CROWDED, "a b c d e f g h")]
    docs[0].spans["nested"].attrs["scores"] = [0.5, 0.9, 0.7, 0.69, 0.95]
    docs[3].spans["nested"] = [Span(docs[3], i, i + 3, "X") for i in range(6)]
    cells = [(900, docs[0]), *((width, doc) for width in (900, 320) for doc in docs)]
    body = "".join(f"<div style='width:{w}px'>{render(d)._repr_html_()}</div>" for w, d in cells)
    script = Path(__file__).with_name("probe.js").read_text()
    laid_out = "<style>* { content-visibility: visible !important }</style>"
    return visit(f"<!DOCTYPE html>{body}{laid_out}", 1000).evaluate(f"() => {{ {script} }}")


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
        label = LABELS[i % 10]
        place = "Oslo (Fjord)" if i % 250 == 100 else "Lyon"
        doc = gold_doc(NLP, f"Then [{label} the mayor\nof [{label} {place}]] left.")
        doc.spans["nested"].attrs.update(scores=[0.9, (i + 0.5) / 1000], kinds=["name", "nominal"])
        doc.user_data["id"] = f"doc-{i}"
        docs.append(doc)
    return render(docs)


def test_search_and_filters_narrow_a_thousand_documents(visit, corpus_page):
    def check(n_documents, n_mentions, matches=""):
        totals = f"Documents: {n_documents} of 1000. Mentions: {n_mentions} of 2000."
        assert status(tab) == totals + matches
        assert len(shown(tab, ".sn-title")) == len(shown(tab, ".sn-entry")) == n_documents
        assert sum(map(int, shown(tab, ".sn-count"))) == n_mentions

    tab = visit(corpus_page)
    check(1000, 2000)
    tab.fill(".sn-search", "MAYOR of oslo (")
    check(4, 8, " Matches: 4.")
    assert len(tab.evaluate(HIGHLIGHTS, "sn-match")) == 4
    tab.fill(".sn-search", "doc-999")
    check(1, 2, " Matches: 1.")
    tab.fill(".sn-search", "")
    tick(tab, "name")
    check(1000, 1000)
    tab.fill("[name=threshold]", "0.5")
    check(1000, 500)
    tick(tab, "GPE")
    check(1000, 450)
    tick(tab, "Hide documents")
    check(450, 450)


@pytest.mark.parametrize("width", [1200, 400])
def test_the_index_goes_to_its_document_whatever_their_lengths(visit, width):
    docs = [gold_doc(NLP, "So [A the [B b]] came.\n" * (1, 25, 2, 1)[i % 4]) for i in range(60)]
    for i, doc in enumerate(docs):
        doc.user_data["id"] = f"doc-{i}"
    tab = visit(render(docs), width)
    for i in (42, 19, 59):
        tab.locator(".sn-entry").nth(i).dispatch_event("click")
        tab.evaluate(SETTLE)
        assert tab.evaluate(TITLE_AT_TOP) == f"doc-{i}"


def test_search_shows_which_match_is_current(visit):
    tab = visit(render([gold_doc(NLP, "x\n" * 60 + f"[A {w}]") for w in ("one", "ONE", "One")]))
    tab.fill(".sn-search", "one")
    for key, number, word in [("Enter", 1, "one"), ("Enter", 2, "ONE"), ("Shift+Enter", 1, "one")]:
        tab.press(".sn-search", key)
        assert status(tab).endswith(f"Match {number} of 3.")
        assert tab.evaluate(HIGHLIGHTS, "sn-current") == [word]
    tab.press(".sn-search", "Shift+Enter")
    tab.evaluate(SETTLE)
    top = tab.evaluate("[...CSS.highlights.get('sn-current')][0].getBoundingClientRect().top")
    assert top - tab.locator(".sn-controls").bounding_box()["height"] == pytest.approx(40, abs=5)
    tab.fill(".sn-search", "")
    assert tab.evaluate(HIGHLIGHTS, "sn-current") == []


def test_subtypes_filter_and_each_count_follows_the_other_filters(visit):
    doc = gold_doc(NLP, "[ORG Acme] [ORG Senate] [ORG it] [PER Ann]")
    subtypes, scores = ["company", "government", None, None], [0.9, 0.4, 0.9, 0.9]
    doc.spans["nested"].attrs.update(subtypes=subtypes, scores=scores)
    tab = visit(render(doc))
    assert counts(tab, "subtype") == {"(no subtype)": 2, "company": 1, "government": 1}
    tick(tab, "PER")
    tab.fill("[name=threshold]", "0.5")
    assert counts(tab, "subtype") == {"(no subtype)": 1, "company": 1, "government": 0}
    assert counts(tab, "label") == {"ORG": 2, "PER": 1}
    tick(tab, "Subtypes")
    tick(tab, "company")
    assert shown(tab, ".sn-tag:not(.sn-off)") == ["ORG company 0.90"]
    assert (counts(tab, "label"), status(tab)) == ({"ORG": 1, "PER": 0}, "Mentions: 1 of 4.")


def test_no_count_is_cut_off_in_a_narrow_window(visit):
    doc = gold_doc(NLP, " ".join(f"[a_label_{i} x]" for i in range(16)))
    tab = visit(render([doc, doc]), 320)
    is_seen = """(counts) => counts.map((count) => {
      const { left, right, top, bottom } = count.getBoundingClientRect();
      const at = (x) => document.elementFromPoint(x, (top + bottom) / 2);
      return count.contains(at(left + 2)) && count.contains(at(right - 2));
    })"""
    assert tab.eval_on_selector_all(".sn-filter small, .sn-shown", is_seen) == [True] * 17


def test_the_script_leaves_the_window_alone(visit):
    names = "Object.keys(window)"
    before = visit("<p>").evaluate(names)
    tab = visit(render(gold_doc(NLP, "[A a]")))
    assert tab.evaluate(names) == before
    assert "[native code]" in tab.evaluate("String(window.scrollTo)")


def test_ten_labels_have_clearly_different_colours(visit):
    tab = visit(render(gold_doc(NLP, " ".join(f"[{label} x]" for label in LABELS))))
    script = """(filters, variable) => filters.map((filter) => {
      filter.style.outlineColor = `oklab(from var(${variable}) l a b)`;
      return getComputedStyle(filter).outlineColor;
    })"""
    # In Oklab, a distance of 0.02 can just be seen.
    for variable, least in (("--fill", 0.06), ("--edge", 0.1)):
        computed = tab.eval_on_selector_all(".sn-filter[data-colour]", script, variable)
        colours = [list(map(float, c[len("oklab(") : -1].split())) for c in computed]
        assert len(colours) == 10
        assert min(math.dist(a, b) for a, b in combinations(colours, 2)) > least


@pytest.fixture
def report_page():
    gold = ["[A The mayor of [B Lyon], a very large city], left.", "[A Ann] came.", "[C It] did."]
    found = ["[A The mayor of Lyon], a very large city, left.", "[B Ann] came.", "It did."]
    return render_report(report_on(gold, found, n_worst=20), "t")


def test_a_label_of_the_report_leads_to_its_errors_alone(visit, report_page):
    tab = visit(report_page)
    assert counts(tab, "label") == {"A": 2, "B": 2, "C": 1}
    tab.locator(".sn-examples[value=B]").first.click()
    assert status(tab) == "Sentences: 2 of 3. Errors: 2 of 4."
    assert shown(tab, ".sn-first:not(.sn-off)") == ["B missed", "A label", "B label"]
    assert shown(tab, ".sn-count") == ["1", "1"]
    assert counts(tab, "label") == {"A": 2, "B": 2, "C": 1}
    assert tab.locator(".sn-sheet").first.bounding_box()["y"] < 700
    tick(tab, "missed")
    assert status(tab) == "Sentences: 1 of 3. Errors: 1 of 4."


def test_the_bars_of_a_report_are_whole_and_its_text_can_be_searched(visit, report_page):
    tab = visit(report_page)
    tab.fill(".sn-search", "Lyon, a very large city, left.")
    assert status(tab).endswith("Matches: 1.")
    tab.locator(".sn-sheet").first.scroll_into_view_if_needed()
    tab.evaluate(SETTLE)
    script = "(bars) => bars.map((bar) => bar.getBoundingClientRect().toJSON())"
    slices = tab.eval_on_selector_all(".sn-sheet:not([hidden]) [title='gold: A']", script)
    assert len(slices) > 2
    assert all(abs(a["right"] - b["left"]) < 0.5 for a, b in pairwise(slices))


def test_a_finding_has_its_phrase_offsets_and_rivals_and_a_label_filters_it(visit):
    doc = gold_doc(NLP, "the [A old man] met [B Ann] in Lyon and [C Nice]")
    marks = [Mark(0, 11, "A", 0.9), Mark(16, 19, "A", 0.8)]
    marks += [Mark(23, 27, "C", 0.6), Mark(23, 27, "B", 0.3)]
    findings = rank_findings([with_candidates(doc, marks)], "ABC")
    tab = visit(render_review([make_passage(finding) for finding in findings], "t", []))
    assert [text.strip() for text in tab.locator(".advice").all_inner_texts()] == [
        "Boundary: “old man” is A at characters 4 to 11; change the extent to “the old man”, at "
        "characters 0 to 11. Score 0.87",
        "Label: “Ann” is B at characters 16 to 19; change the label to A. Score 0.80",
        "Missed: add “Lyon” as C, at characters 23 to 27. Score 0.60",
        "Or: add “Lyon” as B, at characters 23 to 27. Score 0.30",
    ]
    assert counts(tab, "label") == {"A": 2, "B": 1, "C": 1}
    tick(tab, "Labels")
    tab.locator("[name=label][value=B]").click()
    assert (status(tab), shown(tab, ".sn-title")) == ("Findings: 1 of 3.", ["2. Document 1"])
