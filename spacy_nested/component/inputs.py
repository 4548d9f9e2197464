"""Turns Docs into the input of `WordEmbed`.

Features come from a token's text alone, never from the vocab's norms or lookups, so a trained
component gives the same result in whichever pipeline it is sourced.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import compress, repeat

import numpy
import torch
from spacy.attrs import ORTH
from spacy.tokens import Doc

from ..model.layers.embed import N_TAG_ROWS, UNKNOWN_WORD, WordEmbed, WordEmbedSettings, Words
from ..model.layers.quantized_vectors import QuantizedVectors
from ..model.network import Shapes
from ..spans.text.invisible import WITHOUT_INVISIBLE
from ..spans.text.tokens import Indices, TokenTable
from .vectors import find_rows, read_vectors

# The character encoder reads this many characters from each end of a longer word.
_AFFIX_LENGTH = 10
_PLAIN_QUOTES = str.maketrans("\u2018\u2019\u201c\u201d", "''\"\"")


def measure_words(docs: Iterable[Doc], settings: WordEmbedSettings, n_labels: int) -> Shapes:
    """Count the vocabulary of the training texts, and find the width of the static vectors."""
    as_written: Counter[str] = Counter()
    static_width = 0
    for doc in docs:
        as_written.update(map(doc.vocab.strings.__getitem__, doc.to_array(ORTH).tolist()))
        static_width = doc.vocab.vectors_length
    counts: Counter[str] = Counter()
    for text, count in as_written.items():
        word = text.translate(WITHOUT_INVISIBLE).translate(_PLAIN_QUOTES).lower()
        if word.strip():
            counts[word] += count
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
    """Makes the input of `WordEmbed` for any of the tokens of a batch."""

    def __init__(self, tokens: TokenTable, embed: WordEmbed) -> None:
        self._tokens, self._embed = tokens, embed
        self.n_words = len(tokens.texts)
        self._vocab = tokens.docs[0].vocab
        attr = embed.settings.pos_attr
        self._tags = numpy.concatenate([_tags(doc, attr) for doc in tokens.docs]) if attr else None
        if embed.static_width not in (0, self._vocab.vectors_length):
            raise ValueError(
                f"The component was trained with word vectors of width {embed.static_width}, but "
                f"this pipeline's have width {self._vocab.vectors_length}. Load the vectors that "
                "it was trained with into the pipeline."
            )

    def select(self, tokens: Indices) -> Words:
        device = self._embed.words.weight.device
        batch_words = self._tokens.word_of_token[tokens]
        is_used = numpy.zeros(len(self._tokens.texts), dtype=bool)
        is_used[batch_words] = True
        word_of_token = (is_used.cumsum() - 1)[batch_words]
        texts = compress(self._tokens.texts, is_used.tolist())
        plain = [text if text.isascii() else text.translate(_PLAIN_QUOTES) for text in texts]
        rows = list(map(self._embed.rows.get, map(str.lower, plain), repeat(UNKNOWN_WORD)))
        spellings = [word if len(word) <= 2 * _AFFIX_LENGTH else _shorten(word) for word in plain]
        code_points = numpy.frombuffer("".join(spellings).encode("utf-32-le"), "<i4").astype(
            "int64"
        )
        static = tags = None
        if self._embed.static_width:
            static = read_vectors(self._vocab, plain).to(device)
        elif isinstance(self._embed.static, QuantizedVectors):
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


def _shorten(word: str) -> str:
    return word[:_AFFIX_LENGTH] + word[-_AFFIX_LENGTH:]


def _tags(doc: Doc, attr: str) -> Indices:
    if not doc.has_annotation(attr) and doc.text.strip():
        raise ValueError(
            f"pos_attr is {attr!r}, but the Doc {doc.text[:40]!r} has no such tags. Put a tagger "
            "before this component and list it in training.annotating_components, or read the "
            "corpus with spacy_nested.Corpus.v1 and gold_pos = true, or set pos_attr = null."
        )
    return (doc.to_array(attr) % N_TAG_ROWS).astype(numpy.intp)
