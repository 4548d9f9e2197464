"""The nesting of spans, derived from their offsets."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from spacy.tokens import Span, SpanGroup

from .groups import read_marks
from .mentions import find_parents


@dataclass(eq=False)
class Node:
    """A mention in its tree. `score` is None for a span without one, such as a rule's."""

    span: Span
    score: float | None
    parent: "Node | None" = field(default=None, repr=False)
    children: list["Node"] = field(default_factory=list)


def forest(spans: SpanGroup | Iterable[Span]) -> list[Node]:
    """Find the outermost mentions among the spans of one Doc, each with the mentions inside it.

    A span's parent is the shortest other span that contains it. Spans with equal extents form a
    chain, the first outermost. Siblings are in the order of the text.
    """
    members = list(spans)
    marks = read_marks(spans if isinstance(spans, SpanGroup) else members)
    nodes = [Node(span, mark.score) for span, mark in zip(members, marks, strict=True)]
    nodes.sort(key=lambda node: (node.span.start, -node.span.end))
    parents = find_parents([(node.span.start, node.span.end) for node in nodes])
    for node, parent in zip(nodes, parents, strict=True):
        if parent is not None:
            node.parent = nodes[parent]
            node.parent.children.append(node)
    return [node for node in nodes if node.parent is None]
