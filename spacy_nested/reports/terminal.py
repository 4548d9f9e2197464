"""Draws trees and tables as text, for the terminal."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from wasabi import table

from ..spans.forest import Node


def draw_table(header: Sequence[str], rows: Iterable[Sequence[object]], aligns: str) -> str:
    """Draw a table under its header. `aligns` has an l or r for each column."""
    sides: Any = tuple(aligns)
    text = table(list(rows), header=header, divider=True, aligns=sides, max_col=100)
    return "\n".join(line.rstrip() for line in text.splitlines())


def draw_forest(roots: Sequence[Node]) -> Iterator[str]:
    """Yield a line for each mention, with its label, text and score, under its parent's line."""
    # A stack takes the place of recursion, whose depth Python limits.
    stack = [(root, "", "") for root in reversed(roots)]
    while stack:
        node, branch, indent = stack.pop()
        words = " ".join(f"{node.span.label_} {node.span.text}".split())
        yield branch + words + ("" if node.score is None else f"  ({node.score:.2f})")
        for child in reversed(node.children):
            fork, stem = ("└─ ", "   ") if child is node.children[-1] else ("├─ ", "│  ")
            stack.append((child, indent + fork, indent + stem))
