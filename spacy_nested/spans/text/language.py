"""Notices when an English pipeline is given text in another language."""

import re
import warnings
from collections.abc import Iterable
from itertools import islice

from spacy.language import Language

_ENGLISH = "the of and to that with for was were is are it he she they we you this by from not"
# These function words of other languages in the Latin script are not words of English.
_FOREIGN = (
    "der und das den dem ist nicht mit von zu im sich auf für ein eine einen hat wird auch nach "
    "le la les des du un une et est dans pour que qui pas sur au aux avec il elle ont été à "
    "el los las del en una por con para se su es más y di che della è gli nel da uma não em os "
    "com ao het een niet zijn op voor och att är og det på av til som ikke się nie że jest na je "
    "ve bir bu için yang dan dengan ja että oli și în az és của và là"
)
_ENGLISH_WORDS, _FOREIGN_WORDS = frozenset(_ENGLISH.split()), frozenset(_FOREIGN.split())
_OTHER_SCRIPT = re.compile(r"[^\W\d\x00-\u036f\u1e00-\u1eff]")


def warn_if_not_english(nlp: Language, texts: Iterable[str]) -> bool:
    """Warn if the pipeline is English and a tenth of the text is plainly not. Tell if it warned.

    Only the first 1,000 characters of the first 1,000 texts are looked at.
    """
    samples = [text[:1000] for text in islice(texts, 1000)] if nlp.lang == "en" else []
    foreign = list(filter(_is_foreign, samples))
    if not foreign or 10 * sum(map(len, foreign)) < sum(map(len, samples)):
        return False
    warnings.warn(
        f"The text {foreign[0][:40].strip()!r} does not look English, and this pipeline is for "
        "English. Its mentions will be unreliable. Use or train a pipeline for that language.",
        stacklevel=1,
    )
    return True


def _is_foreign(text: str) -> bool:
    """Names and lists of terms have no function words, so they count as English."""
    words = set(text.split())
    n_foreign = len(words & _FOREIGN_WORDS)
    if n_foreign >= 3 and n_foreign > 2 * len(words & _ENGLISH_WORDS):
        return True
    return not text.isascii() and len(_OTHER_SCRIPT.findall(text)) > max(len(text) / 2, 4)
