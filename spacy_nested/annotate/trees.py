"""Draws each text's mentions as trees, for the terminal."""

from collections.abc import Iterator, Sequence

from spacy.tokens import SpanGroup

from ..spans.groups import read_marks
from ..spans.mentions import Mark, find_parents
from .views import Annotated


def as_trees(batch: Annotated, keys: Sequence[str]) -> str:
    """Draw the mentions of each text in a batch, under a line that names the text."""
    lines = []
    for item, doc in batch:
        if item.fields:
            lines.append(f"== {item.place}")
        for key in keys:
            if len(keys) > 1:
                lines.append(f"[{key}]")
            lines += list(_draw_group(item.text, doc.spans[key])) or ["No mentions found."]
    return "\n".join(lines)


def _draw_group(text: str, group: SpanGroup) -> Iterator[str]:
    """Yield a line for each mention, under the mention that holds it."""
    marks = sorted(read_marks(group), key=lambda mark: (mark.start, -mark.end))
    children: dict[int | None, list[int]] = {}
    for i, parent in enumerate(find_parents([(mark.start, mark.end) for mark in marks])):
        children.setdefault(parent, []).append(i)
    # Each entry is a mention, the branch before it, and the indentation of its children.
    stack = [(i, "", "") for i in reversed(children.get(None, []))]
    while stack:
        i, branch, indent = stack.pop()
        yield branch + _describe(text, marks[i])
        for child in reversed(children.get(i, [])):
            fork, stem = ("└─ ", "   ") if child == children[i][-1] else ("├─ ", "│  ")
            stack.append((child, indent + fork, indent + stem))


def _describe(text: str, mark: Mark) -> str:
    words = " ".join([mark.label, *text[mark.start : mark.end].split()])
    score = None if mark.score is None else f"{mark.score:.2f}"
    details = ", ".join(filter(None, (score, mark.kind)))
    return f"{words}  ({details})" if details else words
