import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

from spacy_nested.spans.text.sentences import sentence_words

NLP = spacy.blank("en")


def sentences(doc):
    return [doc[int(words[0]) : int(words[-1]) + 1].text for words in sentence_words(doc)]


@pytest.mark.parametrize(
    "expected",
    [
        ["It rained.", "We left!", "Did you?", "Yes."],
        ['He said, "Go home."', '"No," she said.'],
        ["“Go home.”", "“No.”"],
        ['" Go home . "', "She went ."],
        ["\"He said, 'Go home.'\"", "She went."],
        ["(It rained.)", "We left."],
        ["Capt. J. Hook of St. Ives met Dr. Who, Esq., at No. 5 in fig. 3."],
        ['"Why?" she asked of E. coli.'],
        ["Он ушёл домой.", "Она осталась."],
        ["a single\nnewline is\r\nno boundary\nEven Here"],
        ["no punctuation at all"],
        ["the storm hit at noon.", "mr. j. smith of the u.s. army left.", "did he?", "yes."],
        [
            "...",
        ],
    ],
)
@pytest.mark.parametrize("gap", [" ", "  ", "\n"])
def test_guessed_sentences(expected, gap):
    assert sentences(NLP(gap.join(expected))) == expected


def test_scripts_without_spaces():
    assert sentences(spacy.blank("zh")("下雨了。我们走吧。")) == ["下雨了。", "我们走吧。"]


def test_a_blank_line_ends_a_heading():
    assert sentences(NLP("CHAPTER ONE\r\n\r\nAnna slept")) == ["CHAPTER ONE", "Anna slept"]


def test_blank_lines_in_double_spaced_text_are_no_boundary():
    text = "We sailed for\n\nthe coast of\n\nIreland with Sir\n\nWalter and\n\nhis aunt."
    assert sentences(NLP(text)) == [text]


def test_the_docs_own_boundaries_win():
    doc = NLP("It rained. We \n left early")
    doc[4].is_sent_start = True
    assert sentences(doc) == ["It rained. We", "left early"]


def test_a_hook_that_gives_the_sentences_is_followed():
    doc = NLP("It rained. We left early")
    doc.user_hooks["sents"] = lambda doc: [doc[:4], doc[4:]]
    assert sentences(doc) == ["It rained. We", "left early"]


@given(st.text(alphabet="aB1 .!\"'”(),\n。", max_size=40))
def test_every_word_is_in_one_sentence(text):
    doc = NLP(text)
    found = sentence_words(doc)
    assert all(len(words) for words in found)
    assert [i for words in found for i in words] == [t.i for t in doc if not t.is_space]
