"""Draws an evaluation report as one self-contained page."""

from collections.abc import Mapping, Sequence
from typing import Any

from .legend import Legend
from .summary import summarize
from .tables import Report, make_tables
from .templating import TEMPLATES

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
