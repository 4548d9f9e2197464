"""Tokenizes any text in linear time.

spaCy's rule-based tokenizer strips one punctuation mark at a time from a word, and searches the
rest of the word again after each. That is quadratic in a long run of marks.
"""

import re
import unicodedata
from itertools import pairwise

from spacy.attrs import NORM
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc

_LONG_WORD = re.compile(r"(?<!\S)\S{200,}")
_NOT_A_LETTER = re.compile(r"[\W_]")
_MARKS_IN_A_PIECE = 16


def tokenize(nlp: Language, text: str) -> Doc:
    """Tokenize like `nlp.tokenizer`, but first cut words of 200 characters or more into pieces.

    Each piece has at most 16 punctuation marks. The Doc's text is unchanged.
    """
    cuts = _find_cuts(text) if isinstance(nlp.tokenizer, Tokenizer) else []
    if not cuts:
        return nlp.tokenizer(text)
    spaced = nlp.tokenizer(" ".join(text[a:b] for a, b in pairwise([0, *cuts, len(text)])))
    added = {cut + i for i, cut in enumerate(cuts)}
    spaces = [bool(token.whitespace_) and token.idx + len(token) not in added for token in spaced]
    doc = Doc(nlp.vocab, words=[token.text for token in spaced], spaces=spaces)
    return doc.from_array([NORM], spaced.to_array([NORM]))  # type: ignore[arg-type]


def _find_cuts(text: str) -> list[int]:
    cuts = []
    for word in _LONG_WORD.finditer(text):
        found = _NOT_A_LETTER.finditer(text, *word.span())
        # Accents and vowel signs are not letters, but belong to the letter before them.
        marks = [mark.start() for mark in found if unicodedata.category(mark[0])[0] != "M"]
        cuts += marks[_MARKS_IN_A_PIECE::_MARKS_IN_A_PIECE]
    return cuts
