"""Reads the pipeline's static word vectors, or moves them into a trained component."""

from collections.abc import Mapping, Sequence

import numpy
import torch
from spacy.vectors import Vectors
from spacy.vocab import Vocab
from thinc.api import xp2torch

from ..model.ensemble import Ensemble
from ..model.layers.quantized_vectors import QuantizedVectors
from ..spans.text.tokens import Indices


def read_vectors(vocab: Vocab, texts: Sequence[str]) -> torch.Tensor:
    """Give each word its vector, or else its lower-case form's, or zeros, with unit variance."""
    table = vocab.vectors
    if isinstance(table, Vectors) and table.mode == "default":
        row_of, key_of = table.key2row.get, vocab.strings.__getitem__
        rows = numpy.array([row_of(key_of(t), row_of(key_of(t.lower()), -1)) for t in texts])
        vectors = table.data[rows]
        vectors[rows < 0] = 0
    else:
        vectors = table.get_batch(texts)
    return torch.nn.functional.normalize(xp2torch(vectors)) * vectors.shape[1] ** 0.5


def find_rows(rows: Mapping[str, int], texts: Sequence[str]) -> Indices:
    """Find each word's row in `QuantizedVectors`, by the same rule as `read_vectors`."""
    return numpy.array([rows[t] if t in rows else rows.get(t.lower(), -1) for t in texts])


@torch.no_grad()
def keep_vectors(ensemble: Ensemble, vocab: Vocab, words: Sequence[str]) -> None:
    """Move the vectors of these distinct words into the networks, which then read no others."""
    vectors = read_vectors(vocab, words)
    for member in ensemble.members:
        embed = member.embed
        if embed is None or embed.static is None or not embed.static_width:
            raise ValueError("The component reads no static vectors. Train it with some.")
        quantized = QuantizedVectors(words, width=embed.settings.width).to(vectors.device)
        quantized.fill(embed.static(vectors))
        embed.static, embed.static_width = quantized, 0
    ensemble.shapes.update({"input_width": 0, "kept_words": "\n".join(words)})
