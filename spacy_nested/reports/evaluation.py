"""An evaluation report as one self-contained page."""

from .legend import Legend
from .tables import Report, make_tables, summarize
from .templating import TEMPLATES


def render_report(report: Report, title: str) -> str:
    """The report must hold its "worst" passages."""
    legend = Legend()
    for passage in report["worst"]:
        legend.add([*passage["gold"], *passage["predicted"]])
    return TEMPLATES.get_template("evaluation.html").render(
        title=title,
        report=report,
        summary=list(summarize(report)),
        tables=list(make_tables(report)),
        legend=legend,
    )
