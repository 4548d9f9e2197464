"""Runs a teacher pipeline over passages, as fast as the CPU allows."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import torch
from spacy.language import Language
from spacy.tokens import Doc, Span

from ...component.prediction import MentionFinder
from ...spans.groups import read_marks
from ..encoder import as_float32, find_transformers, has_bfloat16, has_int8
from .integers import use_int8
from .passages import Passage

# The teacher's mentions are recorded down to this score, if it is one of our components.
LOWEST_SCORE = 0.2
_WINDOW = 200
_BATCH_SIZE = 8
# The CPU's matrix kernels are compiled anew for each shape, so lengths are rounded up to this.
_LENGTH_STEP = 16


class Teacher:
    """Labels text with any pipeline that writes one span group, or `doc.ents`.

    The pipeline is changed in place, and should not be saved afterwards.
    """

    def __init__(self, nlp: Language) -> None:
        self._nlp = nlp
        pipes: list[Any] = [pipe for _, pipe in nlp.pipeline]
        writers = [pipe for pipe in pipes if "spans_key" in getattr(pipe, "cfg", {})]
        self._key = writers[-1].cfg["spans_key"] if writers else None
        self.threshold = writers[-1].cfg.get("threshold") or 0.0 if writers else 0.0
        if writers and isinstance(writers[-1], MentionFinder):
            writers[-1].cfg["threshold"] = min(self.threshold, LOWEST_SCORE)
        transformers = find_transformers(nlp)
        for model in transformers:
            _speed_up(model)
        self._batch_size = _BATCH_SIZE if transformers else None

    def label(self, texts: Sequence[str]) -> list[Passage]:
        """Label the texts, in batches of like length so that little is padded."""
        docs = [self._nlp.make_doc(text) for text in texts]
        order = sorted(range(len(docs)), key=lambda i: len(docs[i]))
        done = self._nlp.pipe((docs[i] for i in order), batch_size=self._batch_size)
        marks = {
            i: read_marks(doc.ents if self._key is None else doc.spans.get(self._key, ()))
            for i, doc in zip(order, done, strict=True)
        }
        return [Passage(text, marks[i]) for i, text in enumerate(texts)]


def _speed_up(model: Any) -> None:
    """Give a transformer windows that do not overlap, and the numbers that the CPU prefers."""
    model.attrs["get_spans"] = _cut_equal_windows
    if model.transformer.device.type != "cpu":
        return
    if has_bfloat16():
        _convert_to_bfloat16(model)
    elif has_int8():
        use_int8(model.transformer.float())


def _convert_to_bfloat16(model: Any) -> None:
    encoder = model.transformer
    forward, padding_id = encoder.bfloat16().forward, model.tokenizer.pad_token_id
    limit = model.tokenizer.model_max_length

    def forward_in_bfloat16(**inputs: torch.Tensor) -> Any:
        length = inputs["input_ids"].shape[1]
        padding = (0, min(-length % _LENGTH_STEP, limit - length))
        output = forward(
            **{
                name: torch.nn.functional.pad(
                    x, padding, value=padding_id if name == "input_ids" else 0
                )
                for name, x in inputs.items()
            }
        )
        output["last_hidden_state"] = output["last_hidden_state"][:, :length]
        return as_float32(output)

    encoder.forward = forward_in_bfloat16


def _cut_equal_windows(docs: Iterable[Doc]) -> list[list[Span]]:
    windows = []
    for doc in docs:
        n_windows = -(-len(doc) // _WINDOW)
        cuts = [len(doc) * i // n_windows for i in range(n_windows)] + [len(doc)]
        windows.append([doc[start:end] for start, end in pairwise(cuts)])
    return windows
