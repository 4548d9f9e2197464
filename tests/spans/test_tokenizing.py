"""Tokenizing in linear time."""

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_nested.spans.text.tokenizer import tokenize

_PARTS = st.sampled_from(["don't", " ", "  ", "\n", "é", "!" * 120, "(a" * 60, "'s" * 60, "." * 90])


@pytest.fixture(scope="module")
def nlp():
    return spacy.blank("en")


@settings(max_examples=30)
@given(st.lists(_PARTS, max_size=6).map("".join))
def test_the_text_is_kept_and_only_long_words_are_tokenized_differently(nlp, text):
    doc = tokenize(nlp, f"We can't {text}")
    assert doc.text == f"We can't {text}" and doc[2].norm_ == "not"
    assert not doc.has_annotation("SENT_START")
    if all(len(word) < 200 for word in text.split()):
        assert [token.text for token in doc] == [token.text for token in nlp(doc.text)]


@pytest.mark.parametrize("unit", ["!", "(", "?!", "'s", "_", "a:"])
def test_the_work_is_linear_in_a_run_of_marks(nlp, monkeypatch, unit):
    searched, search = [], nlp.tokenizer.suffix_search
    monkeypatch.setattr(nlp.tokenizer, "suffix_search", lambda s: searched.append(s) or search(s))
    tokenize(nlp, text := unit * 5000)
    assert 0 < sum(map(len, searched)) < 20 * len(text) and max(map(len, searched)) < 50
