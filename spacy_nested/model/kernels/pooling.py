"""Compiles the character CNN's max pooling. Its plain twin is torch's `embedding_bag`.

`values` is (n_trigrams, width). `rows` gives each character's trigram, for words laid end to end.
"""

from .arithmetic import copy
from .compiling import Floats2d, Ints1d, Ints2d, kernel


@kernel
def pool_maxima(values: Floats2d, rows: Ints1d, lengths: Ints1d, maxima: Floats2d) -> None:
    """Write each word's highest value in each column to `maxima`, which is (n_words, width)."""
    first = 0
    for i, length in enumerate(lengths):
        best = maxima[i]
        copy(best, values[rows[first]])
        for row in rows[first + 1 : first + length]:
            value = values[row]
            for j in range(len(best)):
                best[j] = value[j] if value[j] > best[j] else best[j]
        first += length


@kernel
def find_argmaxes(values: Floats2d, rows: Ints1d, lengths: Ints1d, argmaxes: Ints2d) -> None:
    """Write the row of each word's maximum in each column, so that torch can find the gradient."""
    best, first = values[0].copy(), 0
    for i, length in enumerate(lengths):
        copy(best, values[rows[first]])
        argmax = argmaxes[i]
        argmax[:] = rows[first]
        for row in rows[first + 1 : first + length]:
            value = values[row]
            for j in range(len(best)):
                argmax[j] = row if value[j] > best[j] else argmax[j]
                best[j] = max(value[j], best[j])
        first += length
