"""Counts in messages, which are written in the plural."""

import re

_NOUNS = "character|document|error|file|label|line|link|mention|record|row|sentence|task|text|token"
_SUBJECT = re.compile(rf"^((?:\w+ )?(?:{_NOUNS}))s\b(?:( or \w+)s\b)?")
_SINGULAR = {
    "are": "is",
    "cross": "crosses",
    "have": "has",
    "lack": "lacks",
    "repeat": "repeats",
    "their": "its",
    "them": "it",
    "they": "it",
    "were": "was",
}


def counted(n: int, plural: str) -> str:
    """Such as "2 files were read" or "1 file was read". What follows a colon is left as it is."""
    if n != 1:
        return f"{n} {plural}"
    phrase, colon, names = _SUBJECT.sub(r"\1\2", plural).partition(": ")
    return f"1 {' '.join(_SINGULAR.get(word, word) for word in phrase.split(' '))}{colon}{names}"
