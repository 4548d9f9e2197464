"""Where sentences start: the Doc's own boundaries, or else a cautious guess.

A missed boundary only makes a segment longer, while a false one can cut a mention in two. So
every doubtful case is no boundary.
"""

import unicodedata

import numpy
from numpy.typing import NDArray
from spacy.attrs import IS_PUNCT, IS_SPACE, SENT_START
from spacy.pipeline import Sentencizer
from spacy.tokens import Doc, Token

Indices = NDArray[numpy.intp]

_FULL_STOPS = frozenset(Sentencizer.default_punct_chars)
# A capitalized word this short before a period may be an abbreviation, such as "Capt".
_LONGEST_ABBREVIATION = 4
# Text in which this share of blank lines interrupts a sentence is double-spaced.
_DOUBLE_SPACED_SHARE = 0.25


def has_sentences(doc: Doc) -> bool:
    return len(doc) > 1 and doc.has_annotation("SENT_START")


def sentence_words(doc: Doc) -> list[Indices]:
    """For each sentence, the indices of its tokens that are not white space. None is empty."""
    is_space, is_punct, is_start = doc.to_array([IS_SPACE, IS_PUNCT, SENT_START]).reshape(-1, 3).T
    words = numpy.flatnonzero(is_space == 0)
    if has_sentences(doc):
        starts = numpy.flatnonzero(is_start == 1).tolist()
    else:
        starts = _after_full_stops(doc, words, is_punct[words] == 1)
        starts += _after_blank_lines(doc, numpy.flatnonzero(is_space))
    cuts = numpy.unique(numpy.searchsorted(words, starts))
    return [sentence for sentence in numpy.split(words, cuts) if len(sentence)]


def _after_full_stops(doc: Doc, words: Indices, is_punct: NDArray[numpy.bool_]) -> list[int]:
    starts = []
    # Each run of punctuation between two words holds at most one boundary.
    edges = numpy.flatnonzero(numpy.diff(is_punct, prepend=False, append=False)).tolist()
    for first, end in zip(edges[::2], edges[1::2], strict=True):
        if first == 0 or end == len(words):
            continue
        before, *marks, after = (doc[i] for i in words[first - 1 : end + 1].tolist())
        stops = [k for k, mark in enumerate(marks) if mark.text in _FULL_STOPS]
        if not stops or _reads_on(after) or after.text[0].isdigit():
            continue
        if marks[0].text == "." and len(marks) == 1 and _may_be_abbreviation(before):
            continue
        rest = [*marks[stops[-1] + 1 :], after]
        if any(mark.text in ",;:" for mark in rest):
            continue
        start = next(token for token in rest if token is after or not _closes(token))
        if _follows_space(start) or not marks[stops[-1]].is_ascii:
            starts.append(start.i)
    return starts


def _after_blank_lines(doc: Doc, spaces: Indices) -> list[int]:
    starts = [i + 1 for i in spaces.tolist() if i + 1 < len(doc) and doc[i].text.count("\n") > 1]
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
