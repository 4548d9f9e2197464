"""Writes WebAnno TSV 3.3 for INCEpTION, with the mentions in its basic layer, `custom.Span`."""

import json
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

from ....spans.mentions import uncrossed
from ....spans.offsets import trim
from ....spans.text.sentences import sentence_words
from ..export import Export, Holds, Writer, name_files
from ..offsets import to_utf16
from ..record import Extent

_HEADER = "#FORMAT=WebAnno TSV 3.3\n#T_SP=custom.Span|label\n\n"
_IN_TEXT = re.compile(r"[\\\x00-\x09\x0c-\x1f]")
_IN_VALUE = re.compile(r"[][\\|_;*\t\n\r]|->")
_LETTERS = {"\t": "t", "\n": "n", "\r": "r", "\f": "f", "\b": "b"}


def _render(exports: Iterable[Export], folder: Path, lost: Counter[str]) -> dict[Path, str]:
    """Return a TSV file for each document, and the tagset."""
    files: dict[Path, str] = {}
    labels: set[str] = set()
    for name, export in name_files(exports, lost):
        if not export.text.strip():
            lost["Empty texts, which were left out"] += 1
            continue
        if export.text[0].isspace():
            lost["The exact white space at the start of a text"] += 1
        labels.update(mark.label for mark in export.marks)
        files[folder / f"{name}.tsv"] = _HEADER + "".join(f"{line}\n" for line in _lines(export))
    tags = [{"tag_name": label, "tag_description": ""} for label in sorted(labels)]
    tagset = {"name": "Mentions", "description": "", "language": "", "tags": tags}
    files[folder / "tagset.json"] = json.dumps(tagset, indent=2, ensure_ascii=False)
    return files


def _lines(export: Export) -> Iterator[str]:
    """Yield a document's sentences, each as its `#Text=` lines and a row for each token."""
    text, doc, to_units = export.text, export.doc, to_utf16(export.text)
    words = [trim(text, t.idx, t.idx + len(t)) for t in doc if t.text.strip()]
    starts = [start for start, _ in words]
    cells = _stack_labels(export, words, starts)
    # INCEpTION's layers may forbid a span that crosses sentences, so no mention does.
    cuts = uncrossed([doc[int(tokens[0])].idx for tokens in sentence_words(doc)], export.marks)
    firsts = sorted({0, len(words), *(bisect_left(starts, cut) for cut in cuts)})
    for number, (first, end) in enumerate(pairwise(firsts), start=1):
        sentence = text[starts[first] : starts[end] if end < len(words) else None]
        # The file has no place for text between sentences. A reader puts back a single space,
        # and any other white space stays with the sentence before it.
        if end < len(words) and text[words[end - 1][1] : starts[end]] == " ":
            sentence = sentence[:-1]
        yield ""
        yield from (f"#Text={_escape(line, _IN_TEXT)}" for line in sentence.split("\n"))
        for i in range(first, end):
            offsets = "-".join(str(to_units(edge)) for edge in words[i])
            word = _escape(text[slice(*words[i])], _IN_VALUE)
            yield f"{number}-{i - first + 1}\t{offsets}\t{word}\t{'|'.join(cells[i]) or '_'}\t"


def _stack_labels(export: Export, words: list[Extent], starts: list[int]) -> list[list[str]]:
    """List the mentions over each word. A number ties the words of one mention together."""
    cells: list[list[str]] = [[] for _ in words]
    for number, mark in enumerate(export.marks, start=1):
        for i in range(bisect_left(starts, mark.start), bisect_left(starts, mark.end)):
            cells[i].append(f"{_escape(mark.label, _IN_VALUE)}[{number}]")
    return cells


def _escape(text: str, reserved: re.Pattern[str]) -> str:
    return reserved.sub(lambda match: "\\" + _LETTERS.get(match[0], match[0]), text)


WRITER = Writer(
    _render,
    ".tsv",
    Holds(0),
    'Make an INCEpTION project with a span layer "Span" (custom.Span) that has the string feature '
    '"label" and allows any overlap. Import tagset.json as its tagset, and the files in {output} '
    'as "WebAnno TSV v3.3".',
    is_folder=True,
)
