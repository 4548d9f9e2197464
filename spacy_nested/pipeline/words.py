"""Docs to the input of `WordEmbed`.

Features come from a token's text alone, never from the vocab's norms or lookups, so a trained
component gives the same result in whichever pipeline it is sourced.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy
import torch
from spacy.attrs import ORTH
from spacy.tokens import Doc

from ..annotations.sentences import Indices
from ..nn.embed import N_TAG_ROWS, UNKNOWN_WORD, WordEmbed, WordEmbedSettings, Words
from ..nn.kept_vectors import KeptVectors
from ..nn.network import Shapes
from .vectors import find_rows, read_vectors

# The character encoder reads this many characters from each end of a longer word.
_AFFIX_LENGTH = 10
_PLAIN_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


def measure_words(docs: Iterable[Doc], settings: WordEmbedSettings, n_labels: int) -> Shapes:
    """The vocabulary of the training texts, and the width of the static vectors to use."""
    counts: Counter[str] = Counter()
    static_width = 0
    for doc in docs:
        counts.update(_plain(token.text).lower() for token in doc if not token.is_space)
        static_width = doc.vocab.vectors_length
    if settings.static_vectors and not static_width:
        raise ValueError(
            "static_vectors is true, but the pipeline has no word vectors. Load some, for "
            "example with --paths.vectors en_core_web_lg, or set static_vectors = false."
        )
    return Shapes(
        n_labels=n_labels,
        input_width=0 if settings.static_vectors is False else static_width,
        word_counts=dict(counts.most_common(settings.max_words)),
    )


class WordInputs:
    """The tokens of a batch of Docs, numbered from the first Doc's start to the last one's end."""

    def __init__(self, docs: Sequence[Doc], embed: WordEmbed) -> None:
        self._embed = embed
        self._vocab = docs[0].vocab
        self._orths = numpy.concatenate([doc.to_array(ORTH) for doc in docs])
        # Docs of one batch may come from several vocabs, each knowing only its own strings.
        self._stores = list({id(doc.vocab): doc.vocab.strings for doc in docs}.values())
        attr = embed.settings.pos_attr
        self._tags = numpy.concatenate([_tags(doc, attr) for doc in docs]) if attr else None
        if embed.static_width not in (0, self._vocab.vectors_length):
            raise ValueError(
                f"The component was trained with word vectors of width {embed.static_width}, but "
                f"this pipeline's have width {self._vocab.vectors_length}. Load the vectors that "
                "it was trained with into the pipeline."
            )

    def select(self, tokens: Indices) -> Words:
        device = self._embed.words.weight.device
        orths, word_of_token = numpy.unique(self._orths[tokens], return_inverse=True)
        text_of: Any = self._stores[0].__getitem__ if len(self._stores) == 1 else self._text
        texts: list[str] = list(map(text_of, orths.tolist()))
        plain = [_plain(text) for text in texts]
        row_of = self._embed.rows.get
        rows = [row_of(word.lower(), UNKNOWN_WORD) for word in plain]
        spellings = [_shorten(word) for word in plain]
        code_points = numpy.frombuffer("".join(spellings).encode("utf-32-le"), "<i4").astype(
            "int64"
        )
        static = tags = None
        if self._embed.static_width:
            static = read_vectors(self._vocab, plain).to(device)
        elif isinstance(self._embed.static, KeptVectors):
            static = torch.as_tensor(find_rows(self._embed.static.rows, plain), device=device)
        if self._tags is not None:
            tags = torch.as_tensor(self._tags[tokens], device=device)
        return Words(
            word_of_token=torch.as_tensor(word_of_token, device=device),
            rows=torch.as_tensor(numpy.array(rows), device=device),
            code_points=torch.as_tensor(code_points, device=device),
            n_characters=torch.as_tensor(numpy.array([*map(len, spellings)]), device=device),
            static_vectors=static,
            tags=tags,
        )

    def _text(self, orth: int) -> str:
        for store in self._stores[:-1]:
            if orth in store:  # type: ignore[operator]
                return store[orth]
        return self._stores[-1][orth]


def _plain(word: str) -> str:
    return word if word.isascii() else word.translate(_PLAIN_QUOTES)


def _shorten(word: str) -> str:
    return word if len(word) <= 2 * _AFFIX_LENGTH else word[:_AFFIX_LENGTH] + word[-_AFFIX_LENGTH:]


def _tags(doc: Doc, attr: str) -> Indices:
    if not doc.has_annotation(attr) and doc.text.strip():
        raise ValueError(
            f"pos_attr is {attr!r}, but the Doc {doc.text[:40]!r} has no such tags. Put a tagger "
            "before this component and list it in training.annotating_components, or read the "
            "corpus with spacy_nested.Corpus.v1 and gold_pos = true, or set pos_attr = null."
        )
    return (doc.to_array(attr) % N_TAG_ROWS).astype(numpy.intp)
