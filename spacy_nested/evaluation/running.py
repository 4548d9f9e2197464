"""Runs any pipeline on copies of the examples: as it is set, and with its settings changed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..annotations.marks import Mark, read_marks

ENTS = "ents"
# At 0, spancat would give every label to every stretch that it considers.
LOWEST_THRESHOLD = 0.01


class Run(NamedTuple):
    """Each list has the distinct mentions of each example."""

    key: str  # where the pipeline wrote them
    found: list[list[Mark]]
    threshold: float | None
    lowest_threshold: float
    candidates: list[list[Mark]]  # what it finds at the lowest threshold
    anchors: list[list[Mark]] | None  # what its anchor detector finds, if it has one
    labels: Sequence[str]


def run_pipeline(nlp: Language, examples: Sequence[Example], spans_key: str) -> Run:
    def annotate() -> Iterator[Doc]:
        return nlp.pipe(example.predicted.copy() for example in examples)

    outputs = [_read_groups(doc) for doc in annotate()]
    key = _choose_key(nlp, {key for groups in outputs for key in groups}, spans_key)
    found = [groups.get(key, []) for groups in outputs]

    # The last, because a span_finder writes its candidates under the key of the spancat after it.
    writers = [pipe for _, pipe in nlp.pipeline if _settings(pipe).get("spans_key") == key]
    writer = writers[-1] if writers else None
    settings = _settings(writer)

    def rerun(name: str, value: object) -> list[list[Mark]]:
        with _changed(settings, name, value):
            return [_read_groups(doc).get(key, []) for doc in annotate()]

    threshold = settings.get("threshold")
    lowest = min(threshold or 0.0, LOWEST_THRESHOLD)
    return Run(
        key=key,
        found=found,
        threshold=threshold,
        lowest_threshold=lowest,
        candidates=rerun("threshold", lowest) if lowest < (threshold or 0) else found,
        anchors=rerun("anchors_only", True) if "anchors_only" in settings else None,
        labels=getattr(writer, "labels", ()),
    )


def _settings(pipe: object) -> dict[str, Any]:
    settings = getattr(pipe, "cfg", None)
    return settings if isinstance(settings, dict) else {}


@contextmanager
def _changed(settings: dict[str, Any], name: str, value: object) -> Iterator[None]:
    earlier, settings[name] = settings[name], value
    try:
        yield
    finally:
        settings[name] = earlier


def _read_groups(doc: Doc) -> dict[str, list[Mark]]:
    groups = {ENTS: read_marks(doc.ents)} if len(doc) and doc.has_annotation("ENT_IOB") else {}
    for key, group in doc.spans.items():
        try:
            marks = read_marks(group)
        except ValueError:
            # A later component has edited the group. The report counts its spans as unscored.
            marks = read_marks(list(group))
        # Of a repeated span, the most confident stays.
        marks.sort(key=lambda mark: mark.score or 0)
        groups[key] = list({mark.span: mark for mark in marks}.values())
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
