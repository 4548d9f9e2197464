"""Divides Docs into sentences, by their own boundaries or else by the guess of `guessing.py`."""

from itertools import pairwise
from typing import NamedTuple

import numpy
from spacy.tokens import Doc

from .guessing import guess_starts
from .tokens import Indices, TokenTable


class Sentences(NamedTuple):
    """Sentence i is `words[cuts[i] : cuts[i + 1]]`. No sentence is empty."""

    words: Indices  # the tokens of the batch that are not blank
    cuts: Indices


def has_sentences(doc: Doc) -> bool:
    return len(doc) > 1 and doc.has_annotation("SENT_START")


def find_sentences(tokens: TokenTable) -> Sentences:
    """Divide all the Docs of a batch into sentences."""
    words = numpy.flatnonzero(~tokens.is_blank)
    marked = numpy.flatnonzero(tokens.sentence_marks)
    marked_docs = tokens.doc_of(marked)
    is_given = numpy.zeros(len(tokens.docs), dtype=bool)
    # spaCy marks the first token of every Doc, which says nothing about the rest.
    is_given[marked_docs[marked != tokens.doc_starts[marked_docs]]] = True
    is_start = tokens.sentence_marks == 1
    for i, doc in enumerate(tokens.docs):
        if "sents" in doc.user_hooks:
            first, end = tokens.doc_starts[i : i + 2]
            is_given[i], is_start[first:end] = True, False
            is_start[[first + sentence.start for sentence in doc.sents]] = True
    guessed = numpy.array(guess_starts(tokens, words, ~is_given), dtype=numpy.int64)
    starts = numpy.concatenate([tokens.doc_starts, numpy.flatnonzero(is_start), guessed])
    return Sentences(words, numpy.unique(words.searchsorted(starts)))


def sentence_words(doc: Doc) -> list[Indices]:
    """List, for each sentence of one Doc, the indices of its tokens that are not blank."""
    words, cuts = find_sentences(TokenTable([doc]))
    return [words[first:end] for first, end in pairwise(cuts.tolist())]
