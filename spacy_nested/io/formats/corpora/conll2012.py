"""Reads CoNLL-2012, the form in which OntoNotes comes. Its eleventh column brackets the names."""

import re
from collections.abc import Iterator
from itertools import groupby

from ...errors import FormatError, quote
from ...files import File
from ..record import Job, Record
from .sentences import Sentence, group_sentences

# The columns are document, part, number, word, tag, five others, and then the brackets.
ROW = re.compile(
    r"(\S+)\s+(\d+)\s+\d+\s+(\S+)\s+(\S+)(?:\s+\S+){5}\s+(\([^()*\s]\S*|\*\)*)(?:\s.*)?"
)
_ESCAPES = {
    **{"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"},
    **{"/.": ".", "/?": "?", "/-": "-"},
}


def read(file: File, job: Job) -> Iterator[Record]:
    """Yield a record for each part of a document."""
    lines = [(place, line.strip()) for place, line in file.lines() if not line.startswith("#")]
    blocks = [list(some) for filled, some in groupby(lines, key=lambda x: bool(x[1])) if filled]
    return group_sentences(file, job, job.each(blocks, _read_sentence))


def _read_sentence(lines: list[tuple[str, str]]) -> Sentence:
    rows = []
    for place, line in lines:
        if (row := ROW.fullmatch(line)) is None or row[3] == "[WORD]":
            raise FormatError(
                f"{place}: {quote(line)} is not a row of CoNLL-2012, with a word in column 4 and "
                "'*' or a bracket in column 11. Correct it, or merge a skeleton file with its text."
            )
        rows.append(row)
    words, tags = [_ESCAPES.get(row[3], row[3]) for row in rows], [row[4] for row in rows]
    sentence = Sentence(lines[0][0], words, tags, document=f"{rows[0][1]}:{int(rows[0][2])}")
    opened: list[tuple[str, int]] = []
    for i, row in enumerate(rows):
        for label in re.findall(r"\(([^()*]+)|\)", row[5]):
            if label:
                opened.append((label, i))
            elif opened:
                label, start = opened.pop()
                sentence.add(lines[i][0], label, [(start, i + 1)])
            else:
                raise FormatError(f"{lines[i][0]}: ')' closes a mention that is not open. Open it.")
    for label, start in opened:
        raise FormatError(f"{lines[start][0]}: the {label} mention is never closed. Add '*)'.")
    return sentence
