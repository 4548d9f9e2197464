"""Where sentences start: the Doc's own boundaries, or else a cautious guess.

A missed boundary only makes a segment longer, while a false one can cut a mention in two. So
every doubtful case is no boundary.
"""

import unicodedata
from bisect import bisect_left
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy
from numpy.typing import NDArray
from spacy.attrs import IS_PUNCT, IS_SPACE, ORTH, SENT_START
from spacy.pipeline import Sentencizer
from spacy.strings import get_string_id
from spacy.tokens import Doc, Token

Indices = NDArray[numpy.intp]

_ATTRS = [ORTH, IS_SPACE, IS_PUNCT, SENT_START]
_FULL_STOP_ORTHS = frozenset(map(get_string_id, Sentencizer.default_punct_chars))
# A capitalized word this short before a period may be an abbreviation, such as "Capt".
_LONGEST_ABBREVIATION = 4
# Text in which this share of blank lines interrupts a sentence is double-spaced.
_DOUBLE_SPACED_SHARE = 0.25


def has_sentences(doc: Doc) -> bool:
    return len(doc) > 1 and doc.has_annotation("SENT_START")


def sentence_words(doc: Doc) -> list[Indices]:
    """For each sentence, the indices of its tokens that are not white space. None is empty."""
    # Most Docs are short, and for those lists are several times faster than NumPy.
    columns: Any = doc.to_array(_ATTRS).reshape(-1, 4).T
    orths, is_space, is_punct, marks = columns.tolist()
    words = [i for i, space in enumerate(is_space) if not space]
    if "sents" in doc.user_hooks:
        starts = [sentence.start for sentence in doc.sents]
    elif any(marks[1:]):
        starts = [i for i, mark in enumerate(marks) if mark == 1]
    else:
        stops = [
            k for k, i in enumerate(words[:-1]) if orths[i] in _FULL_STOP_ORTHS and is_punct[i]
        ]
        starts = list(_after_full_stops(doc, words, is_punct, stops))
        if len(words) < len(doc):
            starts += _after_blank_lines(doc, [i for i, space in enumerate(is_space) if space])
    indices = numpy.array(words, dtype=numpy.intp)
    cuts = sorted({0, len(words), *(bisect_left(words, start) for start in starts)})
    return [indices[first:end] for first, end in pairwise(cuts)]


def _after_full_stops(
    doc: Doc, words: list[int], is_punct: list[int], stops: list[int]
) -> Iterator[int]:
    """`stops` index `words`. A run of punctuation between two words holds at most one boundary."""
    end = 0
    for first in stops:
        if first < end:
            continue
        end = first
        while first and is_punct[words[first - 1]]:
            first -= 1
        while end < len(words) and is_punct[words[end]]:
            end += 1
        if first and end < len(words):
            before, *marks, after = (doc[i] for i in words[first - 1 : end + 1])
            yield from _boundary(before, marks, after)


def _boundary(before: Token, marks: list[Token], after: Token) -> Iterator[int]:
    if _reads_on(after) or after.text[0].isdigit():
        return
    if len(marks) == 1 and marks[0].text == "." and _may_be_abbreviation(before):
        return
    last_stop = max(k for k, mark in enumerate(marks) if mark.orth in _FULL_STOP_ORTHS)
    rest = [*marks[last_stop + 1 :], after]
    if not any(mark.text in ",;:" for mark in rest):
        start = next(token for token in rest if token is after or not _closes(token))
        if _follows_space(start) or not marks[last_stop].is_ascii:
            yield start.i


def _after_blank_lines(doc: Doc, spaces: list[int]) -> list[int]:
    starts = [i + 1 for i in spaces if i + 1 < len(doc) and doc[i].text.count("\n") > 1]
    clean = [i for i in starts if not _reads_on(doc[i])]
    double_spaced = len(starts) - len(clean) > _DOUBLE_SPACED_SHARE * len(starts)
    return [] if double_spaced else clean


def _reads_on(token: Token) -> bool:
    return token.text[0].islower()


def _may_be_abbreviation(token: Token) -> bool:
    return len(token) <= _LONGEST_ABBREVIATION and token.text[0].isupper()


def _follows_space(token: Token) -> bool:
    return token.nbor(-1).is_space or _precedes_space(token.nbor(-1))


def _precedes_space(token: Token) -> bool:
    return bool(token.whitespace_) or token.nbor().is_space


def _closes(mark: Token) -> bool:
    """Whether a mark after a full stop ends that sentence, as a closing quotation mark does."""
    if unicodedata.category(mark.text[0]) in ("Pe", "Pf"):
        return True
    if not _follows_space(mark):
        return mark.is_quote and (_precedes_space(mark) or mark.nbor().is_punct)
    # In tokenized text a straight quotation mark has spaces on both sides.
    return mark.text in "\"'" and _precedes_space(mark)
