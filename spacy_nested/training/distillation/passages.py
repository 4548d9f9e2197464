"""The unit of distillation: a passage of text with mentions, as plain values."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from spacy.tokens import Doc

from ...spans.coverage import Coverage
from ...spans.groups import read_gold
from ...spans.mentions import Mark

# A passage of this many characters is about one window of a transformer.
PASSAGE_LENGTH = 900
# Where to cut a longer text, best first: at a blank line, after a sentence, or at any white space.
_BREAKS = [
    re.compile(r"\n\s*\n"),
    re.compile(r"[a-z\d]{3} ?[.!?](?:[\"']| ?[\u201d\u2019)])* +(?=\W{0,2}[A-Z])|[.!?] *\n|\u3002"),
    re.compile(r"\s+"),
]


class Passage(NamedTuple):
    """The score of a mark is the teacher's confidence, or the weight of a gold mention."""

    text: str
    marks: list[Mark]
    coverage: Coverage = Coverage()

    @classmethod
    def of_gold(cls, doc: Doc, spans_key: str) -> "Passage":
        group = doc.spans[spans_key]
        marks = [mark._replace(score=mark.weight) for mark in read_gold(group)]
        return cls(doc.text, marks, Coverage.of(group))


def cut_text(text: str) -> Iterator[str]:
    """Cut a text into passages of at most `PASSAGE_LENGTH` characters. Only white space is lost."""
    start = 0
    while start < len(text):
        end = start + PASSAGE_LENGTH
        if end < len(text):
            low = start + PASSAGE_LENGTH // 3
            options = ([m.end() for m in pattern.finditer(text, low, end)] for pattern in _BREAKS)
            end = next((ends[-1] for ends in options if ends), end)
        if passage := text[start:end].strip():
            yield passage
        start = end
