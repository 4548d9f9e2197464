"""Spares spaCy's English tokenizer the searches that cannot succeed. Its tokens stay the same.

On unseen text the tokenizer takes longer than the network, because it tries hundreds of affixes at
every character of a new word. Few characters can start one, so the search skips the others.
"""

import re
from collections.abc import Iterator
from string import ascii_letters
from typing import Any

from spacy.lang.en.punctuation import TOKENIZER_INFIXES
from spacy.lang.punctuation import TOKENIZER_PREFIXES, TOKENIZER_SUFFIXES
from spacy.tokenizer import Tokenizer
from spacy.util import compile_infix_regex, compile_prefix_regex, compile_suffix_regex

# No English suffix is longer than this, except for a run of full stops.
_LONGEST_SUFFIX = 16


class _Shortcut:
    """Stands in for one of the tokenizer's regular expressions, with the same matches."""

    def __init__(self, regex: re.Pattern[str]) -> None:
        self._regex = regex
        # spaCy saves this attribute, so a saved tokenizer has no trace of the shortcut.
        self.pattern = regex.pattern

    def prefix_search(self, word: str) -> re.Match[str] | None:
        return None if _count_first_letters(word) == len(word) else self._regex.match(word)

    def suffix_search(self, word: str) -> re.Match[str] | None:
        start = max(_count_first_letters(word), len(word.rstrip(".")) - _LONGEST_SUFFIX)
        return None if start == len(word) else self._regex.search(word, start)

    def infix_finditer(self, word: str) -> Iterator[re.Match[str]]:
        start = _count_first_letters(word)
        return iter(()) if start == len(word) else self._regex.finditer(word, start)


def _count_first_letters(word: str) -> int:
    """Count the ASCII letters that open a word. No suffix or infix starts among them."""
    return len(word) - len(word.lstrip(ascii_letters))


def add_shortcuts(tokenizer: Any) -> None:
    """Speed up a tokenizer that has spaCy's own English affixes, and leave any other alone."""
    if type(tokenizer) is not Tokenizer:
        return
    searches: dict[str, Any] = {
        "prefix_search": compile_prefix_regex(TOKENIZER_PREFIXES).search,
        "suffix_search": compile_suffix_regex(TOKENIZER_SUFFIXES).search,
        "infix_finditer": compile_infix_regex(TOKENIZER_INFIXES).finditer,
    }
    for name, search in searches.items():
        if getattr(getattr(tokenizer, name), "__self__", None) != search.__self__:
            return
    # Each assignment would make the tokenizer read all its exceptions again.
    rules, tokenizer.rules = tokenizer.rules, {}
    for name, search in searches.items():
        setattr(tokenizer, name, getattr(_Shortcut(search.__self__), name))
    tokenizer.rules = rules
