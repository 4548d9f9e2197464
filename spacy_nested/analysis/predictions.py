"""Runs any pipeline on copies of the examples, at its own threshold and at a much lower one."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch

from ..component.prediction import MentionFinder
from ..spans.groups import read_marks
from ..spans.mentions import Mark, Mention

ENTS = "ents"
# At a threshold of 0, spancat would give every label to every span that it considers.
LOWEST_THRESHOLD = 0.01


class PipelineOutput(NamedTuple):
    """Holds a pipeline's output. Each list of lists has the distinct mentions of each example.

    key: The span key under which the pipeline wrote its mentions, or "ents".
    found: The mentions at the pipeline's own threshold.
    candidates: The mentions at `lowest_threshold`.
    anchors: The output of the anchor detector alone, if the pipeline has one.
    """

    key: str
    found: list[list[Mark]]
    threshold: float | None
    lowest_threshold: float
    candidates: list[list[Mark]]
    anchors: list[list[Mark]] | None
    labels: Sequence[str]


def run_pipeline(nlp: Language, examples: Sequence[Example], spans_key: str) -> PipelineOutput:
    """Annotate copies of the examples. The pipeline's settings are not changed."""
    writer = _find_writer(nlp, spans_key)
    threshold = _settings(writer).get("threshold")
    lowest = min(threshold or 0.0, LOWEST_THRESHOLD)
    pipes = [pipe for _, pipe in nlp.pipeline]
    outputs: list[dict[str, list[Mark]]] = []
    candidates: list[dict[str, list[Mark]]] = []
    anchors: list[list[Mark]] = []
    for batch in minibatch(examples, nlp.batch_size):
        docs = [example.predicted.copy() for example in batch]
        if writer is None:
            outputs += map(_read_groups, _apply(pipes, docs))
            continue
        position = pipes.index(writer)
        docs, weaker, detected = _apply_writer(writer, _apply(pipes[:position], docs), lowest)
        outputs += map(_read_groups, _apply(pipes[position + 1 :], docs))
        candidates += map(_read_groups, _apply(pipes[position + 1 :], weaker))
        anchors += detected
    key = _choose_key(nlp, {key for groups in outputs for key in groups}, spans_key)
    return PipelineOutput(
        key=key,
        found=[groups.get(key, []) for groups in outputs],
        threshold=threshold,
        lowest_threshold=lowest,
        candidates=[groups.get(key, []) for groups in candidates or outputs],
        anchors=anchors or None,
        labels=getattr(writer, "labels", ()),
    )


def _find_writer(nlp: Language, spans_key: str) -> Any:
    """Find the component whose threshold decides the output, if there is one.

    The last one counts, because a span_finder writes under the key of the spancat after it.
    """
    pipes = [p for _, p in nlp.pipeline if _settings(p).keys() >= {"spans_key", "threshold"}]
    with_key = [pipe for pipe in pipes if _settings(pipe)["spans_key"] == spans_key]
    return next(reversed(with_key or pipes), None)


def _settings(pipe: object) -> dict[str, Any]:
    settings = getattr(pipe, "cfg", None)
    return settings if isinstance(settings, dict) else {}


def _apply(pipes: Iterable[Any], docs: list[Doc]) -> list[Doc]:
    for pipe in pipes if docs else ():
        docs = list(pipe.pipe(docs) if hasattr(pipe, "pipe") else map(pipe, docs))
    return docs


def _apply_writer(
    writer: Any, docs: list[Doc], lowest: float
) -> tuple[list[Doc], list[Doc], list[list[Mark]]]:
    """Annotate the Docs, and copies of them at the lowest threshold, and detect any anchors."""
    if isinstance(writer, MentionFinder):
        survey = writer.survey(docs, lowest_threshold=lowest)
        weaker = [doc.copy() for doc in docs]
        writer.set_annotations(docs, survey.found)
        writer.set_annotations(weaker, survey.candidates)
        by_doc = zip(docs, survey.anchors or (), strict=False)
        return docs, weaker, [list(_make_marks(doc, some, writer.labels)) for doc, some in by_doc]
    if lowest >= (writer.cfg["threshold"] or 0):
        return _apply([writer], docs), [], []
    lenient, weaker = copy(writer), [doc.copy() for doc in docs]
    lenient.cfg = {**writer.cfg, "threshold": lowest}
    return _apply([writer], docs), _apply([lenient], weaker), []


def _make_marks(doc: Doc, predictions: Iterable[Mention], labels: Sequence[str]) -> Iterator[Mark]:
    for prediction in predictions:
        span = doc[prediction.start : prediction.end]
        yield Mark(span.start_char, span.end_char, labels[prediction.label], prediction.score)


def _read_groups(doc: Doc) -> dict[str, list[Mark]]:
    groups = {ENTS: read_marks(doc.ents)} if len(doc) and doc.has_annotation("ENT_IOB") else {}
    for key, group in doc.spans.items():
        try:
            marks = read_marks(group)
        except ValueError:
            # A later component has edited the group. The report counts its spans as unscored.
            marks = read_marks(list(group))
        # If a span is repeated, only its most confident copy stays.
        marks.sort(key=lambda mark: mark.score or 0)
        groups[key] = list({mark.key: mark for mark in marks}.values())
    return groups


def _choose_key(nlp: Language, written: set[str], spans_key: str) -> str:
    options = written & {spans_key} or written - {ENTS} or written
    if not options:
        raise ValueError(
            f"The pipeline writes neither doc.spans nor doc.ents: its components are "
            f"{nlp.pipe_names}. Give one that finds mentions."
        )
    if len(options) > 1:
        raise ValueError(
            f"The pipeline writes spans under {sorted(options)}, and the gold is under "
            f"{spans_key!r}. Set spans_key = {spans_key!r} for the component to score."
        )
    return options.pop()
