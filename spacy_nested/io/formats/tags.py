"""Decodes BIO, BIOES and BILOU tags, of which a word may have several, into mentions."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from .corpora.sentences import Sentence
from .record import MAX_DEPTH, too_deep

_TAG = r"(?:O|_|[BIMELSU]-[^|]+)"
TAGS = re.compile(rf"{_TAG}(?:\|{_TAG})*")


class _Open(NamedTuple):
    """A mention that has started and not yet ended."""

    label: str
    start: int
    column: int


def decode_tags(sentence: Sentence, rows: Sequence[list[str]], *, layered: bool) -> None:
    """Add the mentions that each word's tags mark to the sentence.

    A tag continues an open mention of its label: the one in its layer, or else the outermost.
    """
    opened: list[_Open] = []
    for i, row in enumerate([*rows, []]):
        if len(row) > MAX_DEPTH:
            raise too_deep(sentence.place)
        tags = [(column, tag[0], tag[2:]) for column, tag in enumerate(row) if len(tag) > 1]
        continued: dict[int, _Open] = {}
        for same_layer in (True, False) if layered else (False,):
            for column, prefix, label in tags:
                if prefix in "IMEL" and column not in continued:
                    for mention in opened:
                        if mention.label == label and (mention.column == column or not same_layer):
                            continued[column] = mention
                            opened.remove(mention)
                            break
        for mention in opened:
            sentence.add(sentence.place, mention.label, [(mention.start, i)])
        opened = []
        for column, prefix, label in tags:
            if prefix in "IMEL" and column not in continued:
                sentence.changed["No B- tag, so started at their first word"] += 1
            start = continued[column].start if column in continued else i
            if prefix in "ELSU":
                sentence.add(sentence.place, label, [(start, i + 1)])
            else:
                opened.append(_Open(label, start, column))
        opened.sort(key=lambda mention: mention.start)
