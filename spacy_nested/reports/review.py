"""Draws the findings of `review`, each in its context, as one self-contained page."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from .legend import Legend
from .templating import TEMPLATES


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
