"""Trains the student of `general` further, with hints: vectors of its teachers to predict.

A label tells the student little about most tokens. A hint, as in FitNets (Romero et al., ICLR
2015), tells it at every token what the teacher has understood. The layer that predicts the hints is
dropped afterwards, so they cost users nothing.
"""

from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy
import spacy
import torch
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch
from torch import Tensor, nn

from spacy_nested.component.bridge import get_shim
from spacy_nested.spans.text.sentences import find_sentences
from spacy_nested.spans.text.tokens import TokenTable
from spacy_nested.training.distillation.corpus import distort
from spacy_nested.training.distillation.passages import Passage

from .. import in_memory
from .encoder import read_encoded

# An epoch reads each sentence of these sources so often.
_GOLD_RATE, _PLAIN_RATE, _DISTORTED_RATE = 3.0, 0.6, 0.4
_DISTORTED_SHARE = 0.3
_LOWEST_WEIGHT = 0.25
# A hint has the states of the teacher's BiLSTM, and principal components of its transformer's.
_N_COMPONENTS, _COMPONENT_DEVIATION = 128, 0.59
# The weight of the hints falls from the first to the second during the run.
_WEIGHTS = (4.0, 1.0)


def refine(
    nlp: Language,
    *,
    described: Sequence[Passage],
    plain: Sequence[Passage],
    gold: Sequence[Passage],
    teachers: Path,
    n_steps: int,
) -> None:
    """Train the pipeline in place.

    plain: Passages that only the fine-tuned transformer has labelled, without heads or hints.
    teachers: The folder that `label_general` has filled.
    """
    random = Random(0)
    passages = [(passage, 1.0) for passage in described] + [(x, _GOLD_RATE) for x in gold]
    chosen = [passage for passage, _ in passages if random.random() < _DISTORTED_SHARE]
    passages += [(distort(passage, random), _DISTORTED_RATE) for passage in chosen]
    for text, marks, _ in plain:
        likely = [mark for mark in marks if (mark.score or 0) >= _LOWEST_WEIGHT]
        passages.append((Passage(text, likely), _PLAIN_RATE))
    corpus = in_memory.Corpus(nlp, [passage.to_doc(nlp) for passage, _ in passages])
    rates = [rate for (_, rate), some in zip(passages, corpus.by_doc, strict=True) for _ in some]
    hints = _Hints(corpus, [passage.text for passage, _ in passages], teachers)
    plan = in_memory.Settings(n_steps=n_steps, learn_rate=0.005, weight_decay=0.02, dropout=0.05)
    in_memory.train(corpus, rates, plan, hints)


class _Hints(nn.Module):
    """Gives the squared error of predicting each token's hint from the student's state."""

    def __init__(self, corpus: in_memory.Corpus, texts: Sequence[str], teachers: Path) -> None:
        super().__init__()
        vocab, tokens = spacy.blank("en").vocab, corpus.tokens
        places = {text: i for i, text in reversed(list(enumerate(texts)))}
        docs = [doc for doc in read_encoded(teachers / "encoded", vocab) if doc.text in places]
        model = spacy.load(teachers / "teacher", vocab=vocab).get_pipe("anchor_region").model  # type: ignore[attr-defined]
        self._teacher = get_shim(model).ensemble.members[0].eval().forward  # type: ignore[union-attr]
        self._standardize = model.layers[0].predict
        sample = torch.from_numpy(numpy.concatenate(self._standardize(docs[::60]))).float()
        variances, axes = torch.linalg.eigh(sample.T @ sample)
        # This is half of a whitening, so that the first components do not drown the others.
        axes = (axes * variances**-0.25)[:, -_N_COMPONENTS:]
        self._axes = axes * _COMPONENT_DEVIATION / (sample @ axes).std()
        deviation = self._compute(docs[:200])[:, :-_N_COMPONENTS].std()

        width = self._compute(docs[:1]).shape[1]
        self._hints = torch.zeros(len(tokens), width, dtype=torch.float16)
        self._has_hint = torch.zeros(len(tokens), dtype=torch.bool)
        for batch in minibatch(docs, 24):
            values = self._compute(batch)
            values[:, :-_N_COMPONENTS] /= deviation
            for doc, rows in zip(batch, values.split([len(doc) for doc in batch]), strict=True):
                i = places[doc.text]
                starts = doc.to_array("IDX").searchsorted(tokens.docs[i].to_array("IDX"), "right")
                own = slice(*tokens.doc_starts[i : i + 2])
                self._hints[own], self._has_hint[own] = rows[starts - 1], True
        self.output = nn.Linear(corpus.network.attributes.width, width)

    def forward(self, states: Tensor, tokens: Tensor, progress: float) -> Tensor:
        known = self._has_hint[tokens]
        errors = self.output(states[known]) - self._hints[tokens[known]]
        weight = _WEIGHTS[0] + progress * (_WEIGHTS[1] - _WEIGHTS[0])
        return weight * errors.square().sum() / (errors.shape[1] - _N_COMPONENTS)

    @torch.no_grad()
    def _compute(self, docs: Sequence[Doc]) -> Tensor:
        inputs = torch.from_numpy(numpy.concatenate(self._standardize(docs))).float()
        sentences = find_sentences(TokenTable(docs), follow_layout=True)
        words = torch.as_tensor(sentences.words)
        states = self._teacher(inputs[words], torch.as_tensor(numpy.diff(sentences.cuts)))
        by_token = states.new_zeros(len(inputs), states.shape[1]).index_copy(0, words, states)
        return torch.cat([by_token, inputs @ self._axes], dim=1)
