import pickle

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st


@pytest.fixture(scope="module")
def nlp():
    config = {"nlp": {"tokenizer": {"@tokenizers": "spacy_nested.FineTokenizer.v1"}}}
    return spacy.blank("en", config=config)


@pytest.mark.parametrize(
    "words",
    ["( CD28 - led / IL2 + ) .", "हिन्दी , cafe\u0301", "東 京 の tower 😀", "don ' t _"],
)
def test_marks_symbols_and_han_stand_alone_and_words_stay_whole(nlp, tmp_path, words):
    nlp.to_disk(tmp_path)
    for copy in (nlp, spacy.load(tmp_path), pickle.loads(pickle.dumps(nlp))):
        assert [token.text for token in copy(words.replace(" ", ""))] == words.split()


@given(st.text())
def test_no_text_is_lost(nlp, text):
    assert nlp(text).text == text
