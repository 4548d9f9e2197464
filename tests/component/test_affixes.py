"""The shortcuts in spaCy's English tokenizer, against that tokenizer as it comes."""

import pickle

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.lang.char_classes import LIST_UNITS
from spacy.lang.punctuation import TOKENIZER_PREFIXES, TOKENIZER_SUFFIXES
from spacy.util import compile_suffix_regex

from spacy_nested.spans.text.affixes import add_shortcuts

from ..helpers import initialized

_AFFIXES = [a.replace("\\", "") for a in (*TOKENIZER_PREFIXES, *TOKENIZER_SUFFIXES) if len(a) < 9]
_WORDS = ["a", "I", "US", "word", "Mr", "don't", "é", "x" * 20, "1", "20", "°", "C", "a.com"]
_MARKS = [" ", "\n", *".,-/:+*^<=>~", "--", "." * 20, "!" * 20, "🙂"]
_PARTS = st.one_of(*map(st.sampled_from, (_AFFIXES, _WORDS, _MARKS, LIST_UNITS)))


@pytest.fixture(scope="module")
def tokenizers(tmp_path_factory):
    """spaCy's own tokenizer, and the one that a loaded pipeline has. Neither caches words."""
    (nlp, _), folder = initialized("anchor_region"), tmp_path_factory.mktemp("pipeline")
    nlp.to_disk(folder)
    plain, loaded = spacy.blank("en").tokenizer, spacy.load(folder).tokenizer
    assert loaded.suffix_search != plain.suffix_search
    plain.max_cache_size = loaded.max_cache_size = 0
    return plain, loaded


def tokens(tokenizer, text):
    return [(token.text_with_ws, token.norm_) for token in tokenizer(text)]


@settings(max_examples=500)
@given(st.lists(_PARTS, max_size=10).map("".join))
def test_the_tokens_are_the_same(tokenizers, text):
    plain, loaded = tokenizers
    assert tokens(loaded, text) == tokens(plain, text)


def test_every_unit_is_still_split_from_its_number(tokenizers):
    plain, loaded = tokenizers
    text = " ".join(f"{'1' * 30}{unit}" for unit in LIST_UNITS)
    assert tokens(loaded, text) == tokens(plain, text)


def test_the_tokenizer_is_saved_as_it_was_and_can_be_pickled(tokenizers):
    plain, loaded = tokenizers
    assert loaded.to_bytes(exclude=["vocab"]) == plain.to_bytes(exclude=["vocab"])
    text = "(Anna's well-known aunt.)"
    assert tokens(pickle.loads(pickle.dumps(loaded)), text) == tokens(plain, text)


def test_a_tokenizer_with_other_affixes_is_left_alone():
    tokenizer = spacy.blank("en").tokenizer
    tokenizer.suffix_search = compile_suffix_regex([*TOKENIZER_SUFFIXES, "ing"]).search
    add_shortcuts(tokenizer)
    assert [token.text for token in tokenizer("walking")] == ["walk", "ing"]
