"""Trees and tables, as text."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from wasabi import table

from ..annotations.tree import Node


def draw_table(header: Sequence[str], rows: Iterable[Sequence[object]], aligns: str) -> str:
    """`aligns` has an l or r for each column."""
    sides: Any = tuple(aligns)
    text = table(list(rows), header=header, divider=True, aligns=sides, max_col=100)
    return "\n".join(line.rstrip() for line in text.splitlines())


def draw_forest(roots: Sequence[Node]) -> Iterator[str]:
    """A line for each mention, with its label, text and score, under the one that holds it."""
    for root in roots:
        yield from _draw(root, "", "")


def _draw(node: Node, branch: str, indent: str) -> Iterator[str]:
    words = " ".join(f"{node.span.label_} {node.span.text}".split())
    yield branch + words + ("" if node.score is None else f"  ({node.score:.2f})")
    for child in node.children:
        last = child is node.children[-1]
        yield from _draw(
            child, indent + ("└─ " if last else "├─ "), indent + ("   " if last else "│  ")
        )
