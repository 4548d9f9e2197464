"""Draws the pages of `evaluate` and `review`, and holds what they share with the viewer.

Each page is one self-contained file. Each value is escaped unless a template says otherwise.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from zlib import crc32

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..spans.mentions import Mark
from .layout import MOST_OVERLAPS, lay_out, line_direction, split_lines
from .tables import Report, make_tables, summarize
from .tracks import line_up

# The page lists at most this many changes of each type. The CSV file has them all.
_MOST_CHANGES = 200
# Line i has the labels of colour i in templates/colours.css. No two labels of a bundled pipeline,
# or of ACE, share a line.
_KNOWN_LABELS = (
    "organization org chemical",
    "substance veh cell_line",
    "person per gene protein",
    "place gpe species",
    "event variant",
    "time fac cell cell_type",
    "object wea disease",
    "animal loc anatomy",
    "plant dna",
    "abstract rna",
)
_COLOURS = {label: i for i, line in enumerate(_KNOWN_LABELS) for label in line.split()}
# Any other label has one of this many further colours.
_N_OTHER_COLOURS = 36


def choose_colour(label: str) -> int:
    """Number a label's colour. It depends on nothing else, so it is the same on every page."""
    other = len(_KNOWN_LABELS) + crc32(label.encode(errors="replace")) % _N_OTHER_COLOURS
    return _COLOURS.get(label.lower(), other)


TEMPLATES = Environment(
    loader=PackageLoader("spacy_nested.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.globals.update(
    choose_colour=choose_colour,
    lay_out=lay_out,
    line_direction=line_direction,
    line_up=line_up,
    split_lines=split_lines,
    most_overlaps=MOST_OVERLAPS,
    most_changes=_MOST_CHANGES,
)


class Legend:
    """Counts what a page shows, for its filters: mentions, errors or findings.

    counts: For each field of `Mark` that a page can filter by, the count of each value, or of "".
    """

    def __init__(self) -> None:
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self.total = 0
        self.has_scores = False
        self.has_heads = False

    def add(self, marks: Iterable[Mark]) -> None:
        """Count some more mentions."""
        for mark in marks:
            for field in ("label", "error", "kind", "subtype"):
                self.counts[field][getattr(mark, field) or ""] += 1
            self.total += 1
            self.has_scores |= mark.score is not None
            self.has_heads |= mark.head is not None


def render_report(report: Report, title: str, changes: Sequence[Mapping[str, Any]] = ()) -> str:
    """Make the HTML page of a report, which must hold its "worst" passages.

    `changes` are the rows of the mentions on which it differs from another pipeline.
    """
    legend, labels = Legend(), Counter[str]()
    for passage in report["worst"]:
        legend.add(m._replace(score=None, subtype=None, head=None) for m in passage["errors"])
        labels.update({mark.label: 0 for mark in passage["gold"] + passage["predicted"]})
        labels.update(passage["by_label"])
    legend.counts["label"] = labels
    return TEMPLATES.get_template("evaluation.html").render(
        title=title,
        report=report,
        summary=list(summarize(report)),
        tables=list(make_tables(report)),
        legend=legend,
        changes=changes,
    )


def render_review(passages: Sequence[Mapping[str, Any]], title: str, notes: Sequence[str]) -> str:
    """Make the HTML page of some findings, under a title and the lines of `notes`.

    A passage has `rows` for a finding and its rivals, a `text`, and the marks `annotated` and
    `suggested` in it. A finding counts under its annotated label and under its suggested one.
    """
    legend = Legend()
    for row in (passage["rows"][0] for passage in passages):
        legend.add([Mark(0, 0, row["suggested_label"], row["score"], error=row["finding"])])
        legend.counts["label"].update({row["label"]} - {None, row["suggested_label"]})
    return TEMPLATES.get_template("review.html").render(
        title=title, notes=notes, passages=passages, legend=legend
    )
