"""Chooses the word vectors that a bundled pipeline has room for, so that it trains with those."""

import re
from pathlib import Path

import spacy
from spacy.vectors import Vectors

N_WORDS = 200_000
# Up to this rank every word is taken.
N_COMMON = 20_000
_WORD = re.compile(r"[^\W\d_]+")


def write_vectors(source: str, output: Path) -> None:
    """Take them from a pipeline whose table lists its keys by frequency, as spaCy's do."""
    vocab = spacy.load(source).vocab
    rows: dict[str, int] = {}
    for rank, (key, row) in enumerate(vocab.vectors.key2row.items()):
        word = vocab.strings[key]
        # A word that is missing falls back on its lower-case form.
        is_new = _WORD.fullmatch(word) and not word.isupper() and word.lower() not in rows
        if word.split() == [word] and (rank < N_COMMON or is_new) and len(rows) < N_WORDS:
            rows[word] = row
    nlp = spacy.blank("en")
    keys = [nlp.vocab.strings.add(word) for word in rows]
    data = vocab.vectors.data[list(rows.values())]
    nlp.vocab.vectors = Vectors(strings=nlp.vocab.strings, data=data, keys=keys)
    nlp.to_disk(output)
