"""The unit of distillation, a passage with its mentions, and the file of a teacher's passages."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from ...spans.coverage import Coverage
from ...spans.groups import make_group, read_gold, token_offsets
from ...spans.mentions import Extent, Mark

SPANS_KEY = "nested"
_SPAN_KEYS = ("start", "end", "label", "score", "kind", "subtype", "weight")
# A passage of this many characters is about one window of a transformer.
PASSAGE_LENGTH = 900
# Where to cut a longer text, best first: at a blank line, after a sentence, or at any white space.
_BREAKS = [
    re.compile(r"\n\s*\n"),
    re.compile(r"[a-z\d]{3} ?[.!?](?:[\"']| ?[\u201d\u2019)])* +(?=\W{0,2}[A-Z])|[.!?] *\n|\u3002"),
    re.compile(r"\s+"),
]


class Passage(NamedTuple):
    """A mark counts in training by its weight, or else by the teacher's score."""

    text: str
    marks: list[Mark]
    coverage: Coverage = Coverage()

    @classmethod
    def of_gold(cls, doc: Doc, spans_key: str) -> "Passage":
        group = doc.spans[spans_key]
        marks = [mark._replace(score=None) for mark in read_gold(group)]
        return cls(doc.text, marks, Coverage.of(group))

    def to_doc(self, nlp: Language) -> Doc:
        """Make a gold Doc. Around a mention that does not fit the tokens, nothing is known."""
        doc = nlp.make_doc(self.text)
        starts, ends = map(set, token_offsets(doc))
        marks, gaps = [], []
        for mark in self.marks:
            if mark.start in starts and mark.end in ends:
                weight = mark.score if mark.weight is None else mark.weight
                marks.append(mark._replace(score=None, anchor=None, weight=weight))
            elif span := doc.char_span(mark.start, mark.end, alignment_mode="expand"):
                gaps.append((span.start_char, span.end_char))
        attrs = self.with_unknown(gaps).coverage.as_attrs()
        doc.spans[SPANS_KEY] = make_group(doc, marks, name=SPANS_KEY, attrs=attrs)
        return doc

    def with_unknown(self, gaps: Sequence[Extent]) -> "Passage":
        """Take some ranges of characters out of the coverage."""
        if not gaps:
            return self
        known = ((0, len(self.text)),) if self.coverage.ranges is None else self.coverage.ranges
        edges = sorted({edge for extent in (*known, *gaps) for edge in extent})
        ranges = tuple(
            (start, end)
            for start, end in pairwise(edges)
            if any(a <= start < b for a, b in known) and not any(a <= start < b for a, b in gaps)
        )
        return self._replace(coverage=Coverage(self.coverage.labels, ranges))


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
    """Write JSONL as `annotate` does, a passage to a line."""
    for text, marks, coverage in passages:
        record = {"text": text, "spans": [*map(_format_mark, marks)], **coverage.as_attrs()}
        stream.write(json.dumps(record).encode() + b"\n")
    stream.flush()


def _format_mark(mark: Mark) -> dict[str, Any]:
    span = {name: getattr(mark, name) for name in _SPAN_KEYS}
    span["score"] = mark.score and round(mark.score, 4)
    span["head_start"], span["head_end"] = mark.head or (None, None)
    return {name: value for name, value in span.items() if value is not None}


def parse_passage(line: bytes) -> Passage:
    record, marks = json.loads(line), []
    for span in record["spans"]:
        head = (span["head_start"], span["head_end"]) if "head_start" in span else None
        marks.append(Mark(**{name: span.get(name) for name in _SPAN_KEYS}, head=head))
    labels, ranges = record.get("annotated_labels"), record.get("annotated_ranges")
    coverage = Coverage(
        None if labels is None else tuple(labels),
        None if ranges is None else tuple((start, end) for start, end in ranges),
    )
    return Passage(record["text"], marks, coverage)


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
