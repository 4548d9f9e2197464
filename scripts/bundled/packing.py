"""Stores a teacher's labels as compressed offsets into the pinned texts, without those texts."""

import hashlib
import lzma
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy
import srsly

from spacy_nested.spans.mentions import Mark
from spacy_nested.training.distillation.passages import Passage

# Scores are rounded to multiples of one over this.
_SCORE_LEVELS = 50


def pack(passages: Sequence[Passage], path: Path) -> None:
    """Write a column for each field, and starts as differences, since that compresses best."""
    classes = list({_class_of(mark): None for passage in passages for mark in passage.marks})
    rows = []
    for passage in passages:
        previous = 0
        for mark in sorted(passage.marks, key=lambda mark: mark.key):
            level = round(_SCORE_LEVELS * (mark.score or 0))
            # A head is stored as the characters before it, and one more than those after it.
            margins = (
                (mark.head[0] - mark.start, mark.end - mark.head[1] + 1) if mark.head else (0, 0)
            )
            extent = mark.start - previous, mark.end - mark.start
            rows.append((*extent, classes.index(_class_of(mark)), level, *margins))
            previous = mark.start
    content = {
        "sha256": _checksum([passage.text for passage in passages]),
        "classes": classes,
        "counts": [len(passage.marks) for passage in passages],
        "columns": numpy.array(rows).T.tolist(),
    }
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(lzma.compress(srsly.msgpack_dumps(content)))


def unpack(path: Path, texts: Sequence[str]) -> Iterator[Passage]:
    """Give the labelled passages, which are the first of `texts`."""
    content: dict = srsly.msgpack_loads(lzma.decompress(path.read_bytes()))
    texts = texts[: len(content["counts"])]
    if _checksum(texts) != content["sha256"]:
        raise ValueError(
            f"{path} labels other texts than those that were chosen. Move assets/texts away so "
            "that the pinned files are fetched again, or label the texts with a new teacher."
        )
    rows = zip(*content["columns"], strict=True)
    for text, count in zip(texts, content["counts"], strict=True):
        marks, start = [], 0
        for gap, length, number, level, before, after in islice(rows, count):
            start += gap
            end, (label, kind, subtype) = start + length, content["classes"][number]
            head = (start + before, end - after + 1) if after else None
            score = level / _SCORE_LEVELS
            marks.append(Mark(start, end, label, score, kind=kind, subtype=subtype, head=head))
        yield Passage(text, marks)


def _class_of(mark: Mark) -> tuple[str, str | None, str | None]:
    return mark.label, mark.kind, mark.subtype


def _checksum(texts: Sequence[str]) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()
