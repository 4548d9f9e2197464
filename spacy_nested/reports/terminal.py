"""Mentions as a tree of text."""

from collections.abc import Iterator, Sequence

from ..annotations.tree import Node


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
