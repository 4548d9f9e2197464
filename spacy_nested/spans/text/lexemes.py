"""Faster twins of the functions with which spaCy describes a new word. The values are the same.

On unseen text, the two dozen calls for each new word are half of the tokenizer's time.
"""

import re
from collections.abc import Callable
from functools import lru_cache, partial
from operator import itemgetter
from string import ascii_lowercase, ascii_uppercase, digits
from typing import Any

from spacy import attrs
from spacy.lang.en import English
from spacy.lang.lex_attrs import LEX_ATTRS
from spacy.vocab import Vocab

_STOCK: dict[int, Callable[[str], Any]] = {**LEX_ATTRS, **English.Defaults.lex_attr_getters}
_SHAPES = bytes.maketrans(
    f"{ascii_lowercase}{ascii_uppercase}{digits}".encode(), b"x" * 26 + b"X" * 26 + b"d" * 10
)
# All that spaCy may count as a bracket or a quotation mark.
_MARKS = [*map(chr, (*range(0x21, 0xC0), *range(0x2010, 0x2040), 0x276E, 0x276F)), "''", "``"]
# Every English word for a number starts so.
_NUMBER_START = re.compile("(?i)ze|on|t[ehrw]|f[io]|s[eix]|e[il]|n[io]|hu|[bm]il|[bg]a|qu|oc|dec")


def speed_up_lexemes(vocab: Vocab) -> None:
    """Replace those of a vocab's functions that are spaCy's own."""
    getters: Any = vocab.lex_attr_getters  # type: ignore[attr-defined]
    getters.update({k: twin for k, twin in _TWINS.items() if getters.get(k) is _STOCK[k]})


def _get_shape(text: str) -> str:
    if text.isascii() and len(text) < 100:
        return _shorten_shape(text.encode().translate(_SHAPES))
    return _STOCK[attrs.SHAPE](text)


@lru_cache(maxsize=4096)
def _shorten_shape(shape: bytes) -> str:
    return re.sub(r"(.)\1{4,}", r"\1" * 4, shape.decode(), flags=re.DOTALL)


def _like_num(text: str) -> bool:
    may_be = not text.isalpha() or _NUMBER_START.match(text)
    return bool(may_be) and _STOCK[attrs.LIKE_NUM](text)


def _unless_alphanumeric(getter: Callable[[str], bool], text: str) -> bool:
    return not text.isalnum() and getter(text)


_TWINS: dict[int, Callable[[str], Any]] = {
    attrs.LOWER: str.lower,
    attrs.PREFIX: itemgetter(0),
    attrs.SUFFIX: itemgetter(slice(-3, None)),
    attrs.SHAPE: _get_shape,
    attrs.LIKE_NUM: _like_num,
    attrs.IS_ALPHA: str.isalpha,
    attrs.IS_ASCII: str.isascii,
    attrs.IS_DIGIT: str.isdigit,
    attrs.IS_LOWER: str.islower,
    attrs.IS_SPACE: str.isspace,
    attrs.IS_TITLE: str.istitle,
    attrs.IS_UPPER: str.isupper,
    **{
        attr: partial(_unless_alphanumeric, _STOCK[attr])
        for attr in (attrs.IS_PUNCT, attrs.IS_CURRENCY, attrs.LIKE_EMAIL, attrs.LIKE_URL)
    },
    **{
        attr: frozenset(filter(_STOCK[attr], _MARKS)).__contains__
        for attr in (attrs.IS_BRACKET, attrs.IS_QUOTE, attrs.IS_LEFT_PUNCT, attrs.IS_RIGHT_PUNCT)
    },
}
