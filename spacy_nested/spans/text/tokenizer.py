"""A tokenizer for corpora whose mentions end inside words, as "CD28" does in "CD28-mediated"."""

import functools
import re
import sys
import unicodedata
from collections.abc import Callable

from spacy.language import Language
from spacy.tokenizer import Tokenizer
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
