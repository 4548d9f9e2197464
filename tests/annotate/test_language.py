"""The warning about text that is not English."""

import warnings

import pytest
import spacy

from spacy_nested.spans.text.language import warn_if_not_english

FOREIGN = [
    "Die Stadt hat den Bau der neuen Schule im Mai mit einer Feier begonnen.",
    "Le maire de Lyon est arrivé dans la ville avec une délégation.",
    "El alcalde habló con los vecinos sobre el plan para la plaza.",
    "Il sindaco della città ha detto che la scuola è chiusa.",
    "De burgemeester heeft het plan voor een nieuwe school niet gezien.",
    "Мэр города посетил школу.",
    "北京市市长今天访问了学校。",
]
ENGLISH = [
    "",
    "Ludwig van der Rohe left Los Angeles for La Paz.",
    'The film "La fille et le roi des îles" was shown to the mayor of Lyon by her son.',
    "aspirin\nibuprofen\nnaproxen\nparacetamol\ncodeine",
    "TNF-\u03b1 and NF-κB (see Lee et al.) 😀😀😀",
]


@pytest.fixture(scope="module")
def english():
    return spacy.blank("en")


@pytest.mark.parametrize("text", FOREIGN)
def test_other_languages_get_one_warning(english, text):
    with pytest.warns(UserWarning, match="does not look English") as caught:
        assert warn_if_not_english(english, [*ENGLISH[:2], text, text])
    assert len(caught) == 1
    assert not warn_if_not_english(spacy.blank("xx"), [text])


def test_names_terms_and_a_stray_quotation_get_none(english):
    with warnings.catch_warnings(action="error"):
        assert not any(warn_if_not_english(english, [text]) for text in ENGLISH)
        assert not warn_if_not_english(english, [FOREIGN[0], *ENGLISH * 9])
