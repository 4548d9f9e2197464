"""The tokens of a batch of Docs as arrays, so that Python need not loop over them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import numpy
from numpy.typing import NDArray
from spacy.attrs import IS_PUNCT, ORTH, SENT_START, SPACY
from spacy.lang.lex_attrs import is_punct
from spacy.tokens import Doc

Indices = NDArray[numpy.int64]
Mask = NDArray[numpy.bool_]

_ATTRS: Any = [ORTH, SPACY, IS_PUNCT, SENT_START]


class TokenTable:
    """Tokens are numbered from the start of the first Doc to the end of the last.

    `texts` holds each distinct word once, without invisible characters, and `word_of_token`
    indexes it. A token is blank if nothing but white space is left of it. `altered` lists the
    words that held invisible characters.
    """

    def __init__(self, docs: Sequence[Doc]) -> None:
        self.docs = docs
        self.doc_starts: Indices = numpy.array([0, *accumulate(map(len, docs))])
        arrays = [doc.to_array(_ATTRS).reshape(-1, 4) for doc in docs]
        columns = numpy.concatenate(arrays or [numpy.zeros((0, 4), "uint64")]).T
        orths, self.word_of_token = numpy.unique(columns[0], return_inverse=True)
        self.texts = _look_up(orths.tolist(), docs)
        self.has_space: Mask = columns[1] != 0
        self.is_punct: Mask = columns[2] != 0
        # As in spaCy: 1 where a sentence starts, -1 where none does, and 0 where nobody has said.
        self.sentence_marks: Indices = columns[3].astype(numpy.int64)
        self.altered = self._remove_invisible()
        self.is_blank = self.for_tokens([not text or text.isspace() for text in self.texts])

    def __len__(self) -> int:
        return len(self.word_of_token)

    def text(self, token: int) -> str:
        return self.texts[self.word_of_token.item(token)]

    def for_tokens(self, by_word: Sequence[bool]) -> Mask:
        """Spread a flag for each of `texts` over the tokens."""
        return numpy.array(by_word, dtype=bool)[self.word_of_token]

    def doc_of(self, tokens: Indices) -> Indices:
        """Give the index of the Doc that each of these tokens is in."""
        return self.doc_starts.searchsorted(tokens, side="right") - 1

    def _remove_invisible(self) -> list[int]:
        joined = "".join(self.texts)
        if not any(character in joined for character in INVISIBLE):
            return []
        cleaned = [text.translate(WITHOUT_INVISIBLE) for text in self.texts]
        altered = [i for i, text in enumerate(cleaned) if text != self.texts[i]]
        marks = [i for i in altered if cleaned[i] and is_punct(cleaned[i])]
        self.is_punct |= numpy.isin(self.word_of_token, marks)
        self.texts = cleaned
        return altered


def _look_up(orths: list[int], docs: Sequence[Doc]) -> list[str]:
    """Docs of one batch may come from several vocabs, each of which knows only its own strings."""
    stores: list[Any] = list({id(doc.vocab): doc.vocab.strings for doc in docs}.values())
    if len(stores) == 1:
        return list(map(stores[0].__getitem__, orths))
    return [next(store[orth] for store in stores if orth in store) for orth in orths]


# The soft hyphen, the zero-width space, non-joiner and joiner, the two direction marks, the word
# joiner, and the byte order mark.
INVISIBLE = "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
# A table for `str.translate`.
WITHOUT_INVISIBLE = dict.fromkeys(map(ord, INVISIBLE))


def split_joined_tokens(tokens: TokenTable, tokenizer: Callable[[str], Doc]) -> bool:
    """Split such tokens in place, and say whether there were any. No text changes.

    A Doc that an earlier component has annotated keeps its tokens.
    """
    pieces = {word: [t.text for t in tokenizer(tokens.texts[word])] for word in tokens.altered}
    joined = [w for w, some in pieces.items() if len(some) > 1 and "".join(some) == tokens.texts[w]]
    places = numpy.flatnonzero(numpy.isin(tokens.word_of_token, joined))
    by_doc = defaultdict(list)
    for place, i in zip(places.tolist(), tokens.doc_of(places).tolist(), strict=True):
        by_doc[i].append(place)
    by_doc_to_split = {i: some for i, some in by_doc.items() if _is_bare(tokens.docs[i])}
    for i, some in by_doc_to_split.items():
        doc = tokens.docs[i]
        with doc.retokenize() as retokenizer:
            for place in some:
                token = doc[place - tokens.doc_starts.item(i)]
                texts = _cut_like(token.text, pieces[tokens.word_of_token.item(place)])
                retokenizer.split(token, texts, [(token, k) for k in range(len(texts))])
    return bool(by_doc_to_split)


def _is_bare(doc: Doc) -> bool:
    is_tagged = any(doc.has_annotation(attr) for attr in ("TAG", "POS", "DEP", "ENT_IOB"))
    return not (is_tagged or doc.spans or doc.tensor.size)


def _cut_like(text: str, visible_pieces: list[str]) -> list[str]:
    """Cut a text where its visible characters are cut. An invisible one joins the piece before."""
    visible = [i for i, character in enumerate(text) if character not in INVISIBLE]
    pieces, start, n_visible = [], 0, 0
    for piece in visible_pieces[:-1]:
        n_visible += len(piece)
        pieces.append(text[start : visible[n_visible]])
        start = visible[n_visible]
    return [*pieces, text[start:]]
