"""The unit of distillation, a passage with its mentions, and the file of a teacher's passages."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO, NamedTuple

from spacy.tokens import Doc

from ...io.formats.tools.jsonl import span_object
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


def write_passages(stream: BinaryIO, passages: Iterable[Passage]) -> None:
    for text, marks, _ in passages:
        spans = [span_object(mark) for mark in marks]
        stream.write(json.dumps({"text": text, "spans": spans}).encode() + b"\n")
    stream.flush()


def parse_passage(line: bytes) -> Passage:
    record = json.loads(line)
    marks = [
        Mark(s["start"], s["end"], s["label"], s.get("score"), kind=s.get("kind"))
        for s in record["spans"]
    ]
    return Passage(record["text"], marks)


def read_passages(path: Path) -> Iterator[Passage]:
    with path.open("rb") as stream:
        yield from map(parse_passage, stream)


def skip_finished(path: Path, texts: Iterator[str]) -> int:
    """Advance `texts` past those that the file holds, and return their number.

    A last line that a killed run left unfinished is removed.
    """
    n_passages = n_bytes = 0
    with path.open("a+b") as stream:
        stream.seek(0)
        for line in stream:
            if not line.endswith(b"\n"):
                break
            if parse_passage(line).text != next(texts, None):
                raise ValueError(
                    f"{path}, line {n_passages + 1}: the run began with other texts. Resume with "
                    "the same texts in the same order, or start in another folder."
                )
            n_passages, n_bytes = n_passages + 1, n_bytes + len(line)
        stream.truncate(n_bytes)
    return n_passages
