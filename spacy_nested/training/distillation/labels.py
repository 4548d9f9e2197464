"""The file of a teacher's labels. It is JSONL as `annotate` writes it, a passage to a line."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from ...io.formats.tools.jsonl import span_object
from ...spans.mentions import Mark
from .passages import Passage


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
