"""Turns LitBank's tokens back into text as a book has it. Only white space changes."""

import re
import textwrap
from collections.abc import Iterator

from spacy.tokens import Doc

_CLOSING = re.compile(
    r"[.,;:!?)\]\u201d\u2019']+|n['\u2019]t|['\u2019](s|d|m|ll|re|ve)", re.IGNORECASE
)
_OPENING = re.compile(r"[(\[\u201c\u2018`]+")
_DASH = re.compile(r"--+|\u2014")


def rewrap(doc: Doc, width: int = 70) -> str:
    """Make one wrapped paragraph, whose line breaks mark no sentences and fall inside mentions."""
    text, joins_next = "", True
    for word, joins_left, joins_right in _attachments(doc):
        text += word if joins_next or joins_left else " " + word
        joins_next = joins_right
    return textwrap.fill(text, width, break_long_words=False, break_on_hyphens=False)


def _attachments(doc: Doc) -> Iterator[tuple[str, bool, bool]]:
    """Yield each word, and whether it touches the one before and the one after."""
    is_quoting = False
    for sentence in doc.sents:
        words = [token.text for token in sentence if not token.is_space]
        for i, word in enumerate(words):
            if word == '"':
                is_quoting = i < len(words) - 1 and (i == 0 or not is_quoting)
                yield word, not is_quoting, is_quoting
            elif _DASH.fullmatch(word):
                yield word, True, True
            elif word == "'" and i == 0:
                yield word, False, True
            else:
                yield word, bool(_CLOSING.fullmatch(word)), bool(_OPENING.fullmatch(word))
