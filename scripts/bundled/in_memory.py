"""Trains a bundled pipeline's network on sentences that are aligned once and kept in memory.

That spares a third of each step, and lets a batch mix sentences from the whole corpus. It runs on a
CPU only.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy
import torch
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from torch import Tensor, nn
from tqdm import tqdm

from spacy_nested.component.bridge import get_shim
from spacy_nested.component.inputs import WordInputs
from spacy_nested.model.augmentation import TrainingSegment, swap_mentions
from spacy_nested.model.kernels.backend import using_kernels
from spacy_nested.model.layers.blocks import dropout
from spacy_nested.model.layers.embed import Words
from spacy_nested.model.layers.padding import locate, starts_of
from spacy_nested.model.network import Network
from spacy_nested.spans.text.tokens import TokenTable
from spacy_nested.training.distillation.passages import SPANS_KEY

BATCH_WORDS = 3072
# The rate rises over so many steps, holds for this share of the run, and then falls to nothing.
_N_RISING, _STEADY_SHARE = 60, 0.25


@dataclass(frozen=True, kw_only=True)
class Settings:
    n_steps: int
    learn_rate: float
    weight_decay: float
    dropout: float


class Corpus:
    """Holds the sentences of some gold Docs, in `by_doc`, and the input for each distinct word."""

    def __init__(self, nlp: Language, docs: Sequence[Doc]) -> None:
        pipe: Any = nlp.get_pipe("anchor_region")
        self.network: Network = get_shim(pipe.model).ensemble.members[0]  # type: ignore[union-attr]
        self.tokens = tokens = TokenTable(docs)
        aligner = pipe.make_aligner(tokens)
        segments, self.by_doc = aligner.segments, []
        for i, doc in enumerate(docs):
            targets = aligner.align(i, Example(doc, doc), SPANS_KEY).targets
            places = (segments.words[segments.firsts[k] :][: segments.lengths[k]] for k in targets)
            self.by_doc.append(list(map(TrainingSegment, places, targets.values())))
        assert self.network.embed is not None
        self._words = WordInputs(tokens, self.network.embed).select(numpy.arange(len(tokens)))
        self._spellings = starts_of(self._words.n_characters)
        self.is_lower = tokens.for_tokens([text.islower() for text in tokens.texts])

    def select(self, tokens: Tensor) -> Words:
        words = self._words
        used, word_of_token = words.word_of_token[tokens].unique(return_inverse=True)
        owners, positions = locate(lengths := words.n_characters[used])
        code_points = words.code_points[self._spellings[used][owners] + positions]
        vectors = None if words.static_vectors is None else words.static_vectors[used]
        return Words(word_of_token, words.rows[used], code_points, lengths, vectors, None)


def train(
    corpus: Corpus, rates: Sequence[float], settings: Settings, extra_loss: nn.Module | None = None
) -> None:
    """Train the corpus's network in place.

    rates: How often an epoch reads each sentence, in the order of `corpus.by_doc`.
    extra_loss: Is given the encoder's output, its tokens, and the share of the run that is done.
    """
    network, n_steps = corpus.network, settings.n_steps
    assert network.embed is not None
    table = network.embed.words
    table.sparse = True
    dense = [p for p in network.parameters() if p is not table.weight]
    dense += extra_loss.parameters() if extra_loss else ()
    options: Any = {"lr": settings.learn_rate, "betas": (0.9, 0.99)}
    optimizers = [
        torch.optim.AdamW(dense, weight_decay=settings.weight_decay, fused=True, **options),
        torch.optim.SparseAdam([table.weight], **options),
    ]
    network.train()
    batches = islice(_make_batches(corpus, rates), n_steps)
    for step, batch in enumerate(tqdm(batches, total=n_steps, mininterval=60)):
        tokens = torch.as_tensor(numpy.concatenate([segment.tokens for segment in batch]))
        lengths = torch.tensor([len(segment.tokens) for segment in batch])
        with using_kernels(True):
            states = network(corpus.select(tokens), lengths)
            vectors = dropout(states, settings.dropout, training=True)
            loss = extra_loss(states, tokens, step / n_steps) if extra_loss else 0
            # Regions are scored over padded sentences, so the longest are kept from the others.
            n_long = len(batch) // 6
            parts = vectors.tensor_split([int(lengths[:n_long].sum())])
            for part, some in zip(parts, (slice(n_long), slice(n_long, None)), strict=True):
                if targets := [segment.target for segment in batch[some]]:
                    loss = loss + network.loss(part, lengths[some], targets)
            (loss / BATCH_WORDS).backward()  # type: ignore[union-attr]
        nn.utils.clip_grad_norm_(dense, 1.0)
        share = min((step + 1) / _N_RISING, 1, (1 - step / n_steps) / (1 - _STEADY_SHARE))
        for optimizer in optimizers:
            optimizer.param_groups[0]["lr"] = share * settings.learn_rate
            optimizer.step()
            optimizer.zero_grad()
    table.sparse = False
    network.eval()


def _make_batches(corpus: Corpus, rates: Sequence[float]) -> Iterator[list[TrainingSegment]]:
    """Yield batches for ever, each with its longest sentence first."""
    segments, network = [x for some in corpus.by_doc for x in some], corpus.network
    random, batch, n_words = numpy.random.default_rng(0), list[TrainingSegment](), 0
    while True:
        counts = (rates + random.random(len(segments))).astype(int)
        for i in random.permutation(numpy.arange(len(segments)).repeat(counts)).tolist():
            if batch and n_words + len(segments[i].tokens) > BATCH_WORDS:
                if network.plan.swap_rate:
                    swapped = swap_mentions(batch, corpus.is_lower, network.plan.swap_rate)
                    batch = [network.keep_learnable(segment) for segment in swapped]
                yield sorted(batch, key=lambda segment: -len(segment.tokens))
                batch, n_words = [], 0
            batch.append(segments[i])
            n_words += len(segments[i].tokens)
