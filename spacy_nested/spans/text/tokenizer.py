"""The tokenizers that the package registers, and a way to run any tokenizer in linear time."""

import functools
import re
import sys
import unicodedata
from collections.abc import Callable
from itertools import pairwise

from spacy.attrs import NORM
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc
from spacy.util import registry

FINE_TOKENIZER = "spacy_nested.FineTokenizer.v1"
# Han and kana, as the inside of a character class.
UNSPACED = "\u3041-\u3096\u30a1-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"


@registry.tokenizers(FINE_TOKENIZER)
def make_fine_tokenizer() -> Callable[[Language], Tokenizer]:
    return _build


def _build(nlp: Language) -> Tokenizer:
    """Build a tokenizer that splits off each punctuation mark, symbol, and Han or kana letter."""
    return Tokenizer(nlp.vocab, rules={}, infix_finditer=_boundaries().finditer)


@functools.cache
def _boundaries() -> re.Pattern[str]:
    # \W would not serve, because it also matches the vowel signs and accents inside words.
    kinds = "".join(unicodedata.category(chr(i))[0] for i in range(sys.maxunicode + 1))
    runs = (match.span() for match in re.finditer("[PS]+", kinds))
    alone = "".join(f"{re.escape(chr(start))}-{re.escape(chr(end - 1))}" for start, end in runs)
    return re.compile(f"(?=[{alone}{UNSPACED}])|(?<=[{alone}{UNSPACED}])")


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
