"""Runs a teacher pipeline over passages, as fast as the CPU allows."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import minibatch
from tqdm import tqdm

from ...component.prediction import MentionFinder
from ...spans.groups import read_marks
from ..encoder import as_float32, find_transformers, has_bfloat16
from ..progress import Log
from .passages import Passage, cut_text, skip_finished, write_passages

# The teacher's mentions are recorded down to this score, if it is one of our components.
LOWEST_SCORE = 0.2
_WINDOW = 200
_BATCH_SIZE = 8
# The CPU's matrix kernels are compiled anew for each shape, so lengths are rounded up to this.
_LENGTH_STEP = 16
# The teacher sorts this many passages by length, and a killed run loses at most so many.
_PASSAGES_AT_A_TIME = 256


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
    if model.transformer.device.type == "cpu" and has_bfloat16():
        _convert_to_bfloat16(model)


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


def label_texts(teacher: Teacher, texts: Iterable[str], path: Path, log: Log) -> None:
    """Cut the texts into passages, and add to the file those that it does not hold yet."""
    passages = [passage for text in texts for passage in cut_text(text)]
    if not passages:
        raise ValueError("There is no text to label. Name files or folders that hold some.")
    n_before = skip_finished(path, iter(passages))
    if n_before:
        log(f"Passages that were labelled before: {n_before:,}")
    bar = tqdm(
        desc="Labelling", total=len(passages), initial=n_before, unit="passage", disable=None
    )
    with bar, path.open("ab") as stream:
        for batch in minibatch(passages[n_before:], _PASSAGES_AT_A_TIME):
            write_passages(stream, teacher.label(batch))
            bar.update(len(batch))
    log(f"Passages labelled by the teacher: {len(passages):,}, in {path}")
