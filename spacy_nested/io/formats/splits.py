"""Implements --split, which divides a corpus into train, dev and test sets."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from ..errors import FormatError, quote
from .record import Record, Word

PARTS = ("train", "dev", "test")
GENIA_SENTENCES = (15_022, 1_669, 1_855)


def split_records(records: Iterable[Record], option: str) -> list[list[Record]]:
    """Divide the records as --split says, into train and dev, and perhaps test."""
    if option == "genia":
        return _split_genia(records)
    return _split_by_document(records, _parse_shares(option))


def _parse_shares(option: str) -> list[float]:
    if re.fullmatch(r"\d{1,9}(\.\d+)?(/\d{1,9}(\.\d+)?){1,2}", option):
        shares = [float(share) for share in option.split("/")]
        if all(shares) and min(abs(sum(shares) - whole) for whole in (1, 100)) < 1e-6:
            return shares
    raise FormatError(
        f"--split is {quote(option)}. Give two or three shares that add up to 100, such as "
        "80/10/10, or 'genia'."
    )


def _split_by_document(records: Iterable[Record], shares: Sequence[float]) -> list[list[Record]]:
    """Draw documents by a hash of their text, which ignores order and keeps copies together."""
    records = list(records)
    keys = [hashlib.sha256(" ".join(r.text.split()).encode()).digest() for r in records]
    drawn = sorted(set(keys))
    if len(drawn) < len(shares):
        raise FormatError(
            f"--split needs at least {len(shares)} different documents, and the input has "
            f"{len(drawn)}. Give more, or leave the option out."
        )
    sizes = [max(round(len(drawn) * share / sum(shares)), 1) for share in shares]
    for _ in range(sum(sizes) - len(drawn)):
        sizes[sizes.index(max(sizes))] -= 1
    sizes[0] += len(drawn) - sum(sizes)
    part_of = dict(zip(drawn, (i for i, n in enumerate(sizes) for _ in range(n)), strict=True))
    return [
        [record for record, key in zip(records, keys, strict=True) if part_of[key] == i]
        for i in range(len(shares))
    ]


def _split_genia(records: Iterable[Record]) -> list[list[Record]]:
    """Make the papers' split, by sentence order. An abstract at a boundary is cut in two."""
    records = list(records)
    ends = list(accumulate(GENIA_SENTENCES))
    n_sentences = sum(len(record.sentence_starts or ()) for record in records)
    if n_sentences != ends[-1]:
        raise FormatError(
            f"--split genia needs the {ends[-1]:,} sentences of GENIA 3.02, and the input has "
            f"{n_sentences:,}. Give that corpus, or shares such as 80/10/10."
        )
    parts: list[list[Record]] = [[]]
    seen = 0
    for record in records:
        room = ends[len(parts) - 1] - seen
        seen += len(record.sentence_starts or ())
        if seen <= ends[len(parts) - 1]:
            parts[-1].append(record)
        elif room == 0:
            parts.append([record])
        else:
            before, after = _cut(record, room)
            parts[-1].append(before)
            parts.append([after])
    return parts


def _cut(record: Record, n_sentences: int) -> Iterator[Record]:
    """Cut a record in two after a sentence. The first piece keeps the reader's counts."""
    starts = record.sentence_starts or []
    cut = starts[n_sentences]
    for low, high in ((0, cut), (cut, len(record.text))):
        piece = replace(record) if low == 0 else Record(record.id, record.place, "", None)
        piece.text = record.text[low:high]
        piece.sentence_starts = [start - low for start in starts if low <= start < high]
        piece.mentions = [
            mention._replace(pieces=[(a - low, min(b, high) - low) for a, b in mention.pieces])
            for mention in record.mentions or ()
            if low <= mention.start < high
        ]
        piece.words = record.words and [
            Word(word.start - low, word.end - low, word.tag, word.pos)
            for word in record.words
            if low <= word.start < high
        ]
        yield piece
