"""The trainable pipeline component of every algorithm."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer, set_dropout_rate

from ..annotations.gold import Alignment, align_gold
from ..annotations.segments import cut_windows
from ..annotations.sentences import sentence_words
from ..annotations.spans import FLAT_VIEWS, write_ents, write_spans
from ..mentions import Prediction
from ..nn.calibration import calibrate, soften
from ..nn.head import Head
from .audit import GoldAudit
from .bridge import Batch, get_shim
from .checks import (
    GIVEN,
    check_score_weights,
    check_sentence_setters,
    check_sentence_source,
    sentence_source,
    survey_labels,
    untrained_error,
)
from .settings import require_at_least, require_one_of, require_share

DEFAULT_CONFIG = {
    "spans_key": "nested",
    "scorer": {"@scorers": "spacy_nested.Scorer.v1"},
    "annotate_ents": None,
    "threshold": 0.4,
    "temperature": 1.5,
}
DEFAULT_SCORE_WEIGHTS = {
    "spans_nested_f": 1.0,
    "spans_nested_p": 0.0,
    "spans_nested_r": 0.0,
    "spans_nested_per_type": None,
}


def list_factories() -> list[str]:
    """Those of this package."""
    points = entry_points(group="spacy_factories")
    return sorted({point.name for point in points if point.module.startswith("spacy_nested.")})


class NestedMentions(TrainablePipe):
    """Fills `doc.spans[spans_key]`. `decoding`, with `threshold`, goes to `Head.decode`.

    `cfg` holds run-time settings only. It is not saved, so the config stays in charge on loading.
    """

    def __init__(
        self,
        vocab: Vocab,
        model: Model,
        name: str,
        *,
        spans_key: str,
        threshold: float,
        temperature: float,
        scorer: Callable | None,
        annotate_ents: str | None,
        with_anchors: bool = False,
        **decoding: Any,
    ) -> None:
        require_share(name, threshold=threshold)
        require_at_least(name, 0.1, temperature=temperature)
        require_one_of(name, (None, *FLAT_VIEWS), annotate_ents=annotate_ents)
        decoding["threshold"] = threshold
        super().__init__(
            vocab,
            model,
            name,
            spans_key=spans_key,
            annotate_ents=annotate_ents,
            temperature=temperature,
            **decoding,
        )
        self.scorer = scorer
        self._decoding = list(decoding)
        self._with_anchors = with_anchors
        self._audit: GoldAudit | None = None

    @property
    def key(self) -> str:
        return self.cfg["spans_key"]

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.model.attrs["labels"])

    @property
    def label_data(self) -> list[str]:
        return list(self.labels)

    @property
    def head_limits(self) -> str:
        return self._get_head().limits

    def add_label(self, label: str) -> int:
        """Add a label, before or after training. Returns 0 if it was already there, else 1."""
        if not isinstance(label, str) or not label:
            raise ValueError(f"{self.name}: a label must be a non-empty string, not {label!r}.")
        if label in self.labels:
            return 0
        self.vocab.strings.add(label, allow_transient=False)
        self.model.attrs["labels"] = [*self.labels, label]
        get_shim(self.model).resize(len(self.labels))
        return 1

    def predict(self, docs: Iterable[Doc]) -> list[list[Prediction]]:
        self._get_head()
        docs = list(docs)
        window = get_shim(self.model).window
        segments = []
        for i, doc in enumerate(docs):
            sentences = sentence_words(doc)
            if len(sentences) > 1:
                check_sentence_source(doc, self.model.attrs["sentence_sources"], name=self.name)
            segments += [(i, piece) for words in sentences for piece in cut_windows(words, window)]
        found: list[list[Prediction]] = [[] for _ in docs]
        if segments:
            settings = {name: self.cfg[name] for name in self._decoding}
            temperature = self.cfg["temperature"]
            settings["threshold"] = soften(settings["threshold"], 1 / temperature)
            outputs = self.model.predict(Batch(docs, segments, settings=settings))
            for (i, segment), predictions in zip(segments, outputs, strict=True):
                found[i] += calibrate(segment.to_doc(predictions), temperature)
        return found

    def set_annotations(self, docs: Iterable[Doc], found: Sequence[Sequence[Prediction]]) -> None:
        labels = self.labels
        for doc, predictions in zip(docs, found, strict=True):
            write_spans(
                doc, predictions, spans_key=self.key, labels=labels, with_anchors=self._with_anchors
            )
            if self.cfg["annotate_ents"]:
                write_ents(doc, predictions, view=self.cfg["annotate_ents"], labels=labels)

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        audit = self._get_audit()
        examples = list(examples)
        validate_examples(examples, "NestedMentions.update")
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        segments, gold = [], []
        for i, example in enumerate(examples):
            if self.key in example.reference.spans:
                self._learn_about(example)
                alignment = self.align(example)
                audit.record(example, alignment, may_repeat=True)
                segments += [(i, segment) for segment, _ in alignment.segments]
                gold += [mentions for _, mentions in alignment.segments]
        audit.report_update(self.name, self.key)

        # Even without gold the model must run, or a shared encoder would never be updated.
        docs = [example.predicted for example in examples]
        if any(len(doc) for doc in docs):
            set_dropout_rate(self.model, drop)
            loss, backprop = self.model.begin_update(Batch(docs, segments, gold))
            backprop(None)
            losses[self.name] += loss
            if sgd not in (None, False):
                self.finish_update(sgd)
        return losses

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        labels: list[str] | None = None,
    ) -> None:
        """Start from new weights, and report the gold mentions that cannot be learned."""
        validate_get_examples(get_examples, "NestedMentions.initialize")
        known = [*self.labels, *(labels or ())]
        known += survey_labels(
            get_examples(), name=self.name, spans_key=self.key, has_labels=bool(known)
        )
        for label in known:
            self.add_label(label)
        self.model.initialize(X=(example.predicted for example in get_examples()))

        self._audit = None
        audit, n_gold, sources = self._get_audit(), 0, set()
        for example in get_examples():
            if self.key in example.reference.spans:
                alignment = self.align(example)
                audit.record(example, alignment, may_repeat=False)
                n_gold += alignment.n_gold
                sources.add(sentence_source(example.predicted))
        audit.report_corpus(self.name, n_gold)
        # Docs without sentences may yet get them from an annotating component, in `update`.
        self.model.attrs["sentence_sources"] = sorted(sources) if GIVEN in sources else []
        if nlp is not None:
            check_score_weights(nlp, name=self.name, spans_key=self.key)
            if GIVEN not in sources:
                check_sentence_setters(nlp, name=self.name)

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return super().to_bytes(exclude=[*exclude, "cfg"])

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> "NestedMentions":
        super().from_bytes(bytes_data, exclude=[*exclude, "cfg"])
        return self._after_loading()

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        super().to_disk(path, exclude=[*exclude, "cfg"])

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "NestedMentions":
        super().from_disk(path, exclude=[*exclude, "cfg"])
        return self._after_loading()

    def _after_loading(self) -> "NestedMentions":
        for label in self.labels:
            self.vocab.strings.add(label, allow_transient=False)
        return self

    def _get_head(self) -> Head:
        ensemble = get_shim(self.model).ensemble
        if ensemble is None:
            raise untrained_error(self.name)
        return ensemble.members[0].head

    def _get_audit(self) -> GoldAudit:
        if self._audit is None:
            window = get_shim(self.model).window
            self._audit = GoldAudit(window=window, head_limits=self.head_limits)
        return self._audit

    def align(self, example: Example) -> Alignment:
        """What the component would learn from an annotated example, and what not."""
        return align_gold(
            example,
            spans_key=self.key,
            label_ids={label: i for i, label in enumerate(self.labels)},
            window=get_shim(self.model).window,
            representable=self._get_head().representable,
        )

    def _learn_about(self, example: Example) -> None:
        """Note where the sentences come from, and add new labels.

        `spacy train` gives no other chance to add a label to a sourced component.
        """
        sources = self.model.attrs["sentence_sources"]
        if len(example.predicted) > 1 and sentence_source(example.predicted) not in sources:
            self.model.attrs["sentence_sources"] = [*sources, sentence_source(example.predicted)]
        for span in example.reference.spans[self.key]:
            if span.label_ and self.add_label(span.label_):
                warnings.warn(f"{self.name}: added the new label {span.label_!r}.", stacklevel=1)
