"""Splits the tokens that an invisible character kept the tokenizer from splitting.

With a zero-width space after it, "Lyon," stays one token, and no mention can end at "Lyon".
"""

from collections import defaultdict
from collections.abc import Callable

import numpy
from spacy.tokens import Doc

from .invisible import INVISIBLE
from .tokens import TokenTable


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
