"""Draws the pages of `evaluate` and `review`, and holds what they share with the viewer.

Each page is one self-contained file. Each value is escaped unless a template says otherwise.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from zlib import crc32

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..spans.mentions import KINDS, Mark
from .layout import MOST_OVERLAPS, lay_out, line_direction, split_lines
from .tables import Report, make_tables, summarize
from .tracks import line_up

TEMPLATES = Environment(
    loader=PackageLoader("spacy_nested.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.globals.update(
    lay_out=lay_out, line_direction=line_direction, line_up=line_up, split_lines=split_lines
)
TEMPLATES.globals["most_overlaps"] = MOST_OVERLAPS


# templates/colours.css defines this many colours.
N_COLOURS = 10


class Legend:
    """Collects the labels and kinds of a page as its texts are added.

    The first ten labels all get different colours. A label has the same colour on every page,
    unless another label of the page has taken it.
    """

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.numbers: dict[str, int] = {}
        self.colours: dict[str, int] = {}
        self.has_scores = False
        self.has_anchors = False
        self._kinds: Counter[str] = Counter()

    def add(self, marks: Iterable[Mark]) -> None:
        """Count the mentions of one more text."""
        for mark in marks:
            if mark.label not in self.numbers:
                self.numbers[mark.label] = len(self.numbers)
                self.colours[mark.label] = self._choose_colour(mark.label)
            self.counts[mark.label] += 1
            self._kinds[mark.kind or ""] += 1
            self.has_scores |= mark.score is not None
            self.has_anchors |= mark.anchor is not None

    @property
    def kinds(self) -> dict[str, int]:
        """The number of mentions of each kind, with "" for no kind. It is empty without kinds."""
        if not any(self._kinds):
            return {}
        return {kind: self._kinds[kind] for kind in (*KINDS, *self._kinds) if self._kinds[kind]}

    def _choose_colour(self, label: str) -> int:
        preferred = crc32(label.encode(errors="replace"))
        colours = [(preferred + i) % N_COLOURS for i in range(N_COLOURS)]
        return min(colours, key=Counter(self.colours.values()).__getitem__)


# The page lists at most this many changes of each type. The CSV file has them all.
_MOST_CHANGES = 200


def render_report(report: Report, title: str, changes: Sequence[Mapping[str, Any]] = ()) -> str:
    """Make the HTML page of a report, which must hold its "worst" passages.

    `changes` are the rows of the mentions on which it differs from another pipeline.
    """
    legend = Legend()
    for passage in report["worst"]:
        # The page draws no anchors, so the legend must not explain them.
        legend.add(mark._replace(anchor=None) for mark in passage["gold"] + passage["predicted"])
    return TEMPLATES.get_template("evaluation.html").render(
        title=title,
        report=report,
        summary=list(summarize(report)),
        tables=list(make_tables(report)),
        legend=legend,
        changes=changes,
        most_changes=_MOST_CHANGES,
    )


def render_review(passages: Sequence[Mapping[str, Any]], title: str, notes: Sequence[str]) -> str:
    """Make the HTML page of some findings, under a title and the lines of `notes`.

    A passage has its finding's `row`, a `text`, and the marks `annotated` and `suggested` in it.
    """
    legend = Legend()
    for passage in passages:
        legend.add([*passage["annotated"], *passage["suggested"]])
    counts = Counter(passage["row"]["finding"] for passage in passages)
    return TEMPLATES.get_template("review.html").render(
        title=title, notes=notes, passages=passages, counts=counts, legend=legend
    )
