"""The trainable pipeline component of every algorithm: how it learns, and how it is saved."""

import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import srsly
from spacy.language import Language
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.util import minibatch
from thinc.api import Optimizer, set_dropout_rate

from ..spans.alignment import Aligner, Alignment
from ..spans.evidence import has_kinds
from ..spans.mentions import Target
from ..spans.text.tokens import TokenTable
from .affixes import add_shortcuts
from .audit import GoldAudit
from .bridge import Batch, get_shim
from .checks import GIVEN, check_sentence_setters, is_placeholder, sentence_source, survey_labels
from .prediction import MentionFinder
from .saving import write_to_config
from .score_weights import weigh_own_scores
from .training_config import allow_variables_in_optimizer, evaluate_short_runs
from .weights import DAMAGED, WeightsError

DEFAULT_CONFIG = {
    "spans_key": "nested",
    "scorer": {"@scorers": "spacy_nested.Scorer.v1"},
    "annotate_ents": None,
    "threshold": 0.4,
    "label_thresholds": None,
    "temperature": 1.5,
    "one_label_per_span": False,
    "overwrite": None,
}
# The corpus is checked in batches of this many examples.
_AUDIT_BATCH_SIZE = 64


def list_factories() -> list[str]:
    """List the names of the spaCy factories that this package registers."""
    points = entry_points(group="spacy_factories")
    return sorted({point.name for point in points if point.module.startswith("spacy_nested.")})


class NestedMentions(MentionFinder):
    """Learns nested mentions from the gold in `doc.spans[spans_key]`, and predicts them there."""

    _audit: GoldAudit | None = None

    def __init__(self, nlp: Language, *args: Any, **settings: Any) -> None:
        super().__init__(nlp, *args, **settings)
        allow_variables_in_optimizer(nlp)

    @property
    def label_data(self) -> list[str]:
        return list(self.labels)

    @property
    def head_limits(self) -> str:
        return self._get_ensemble().members[0].head.limits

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

    def restrict_labels(self, labels: Collection[str]) -> None:
        """Drop the labels that are not among these, and keep what is learned about the others."""
        kept = [i for i, label in enumerate(self.labels) if label in labels]
        self.model.attrs["labels"] = [self.labels[i] for i in kept]
        get_shim(self.model).restrict_labels(kept)
        if thresholds := self.cfg["label_thresholds"]:
            self.cfg["label_thresholds"] = {x: t for x, t in thresholds.items() if x in labels}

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
        for example in examples:
            if self.key in example.reference.spans:
                self._learn_about(example)
        tokens = TokenTable([example.predicted for example in examples])
        aligner = self._make_aligner(tokens)
        targets: dict[int, Target] = {}
        for example, alignment in self._align_annotated(aligner, examples):
            audit.record(example, alignment, may_repeat=True)
            targets.update(alignment.targets)
        audit.report_update(self.name, self.key)

        # Even without gold the model must run, or a shared encoder would never be updated.
        if len(tokens):
            set_dropout_rate(self.model, drop)
            loss, backprop = self.model.begin_update(Batch(tokens, aligner.segments, targets))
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
        # `spacy assemble` gives no examples, and the presets give an empty list of labels.
        if labels == known == [] and is_placeholder(get_examples()):
            warnings.warn(f"{self.name} got no examples, and stays untrained.", stacklevel=1)
            return
        known += survey_labels(
            get_examples(), name=self.name, spans_key=self.key, has_labels=bool(known)
        )
        for label in known:
            self.add_label(label)
        self.model.initialize(X=(example.predicted for example in get_examples()))

        self._audit = None
        audit, n_gold, sources = self._get_audit(), 0, set()
        for examples in minibatch(get_examples(), _AUDIT_BATCH_SIZE):
            aligner = self._make_aligner(TokenTable([example.predicted for example in examples]))
            for example, alignment in self._align_annotated(aligner, examples):
                audit.record(example, alignment, may_repeat=False)
                n_gold += alignment.n_gold
                sources.add(sentence_source(example.predicted))
                self._make_room_for_kinds(example)
        audit.report_corpus(self.name, n_gold)
        # Docs without sentences may yet get them from an annotating component, in `update`.
        self.model.attrs["sentence_sources"] = sorted(sources) if GIVEN in sources else []
        if nlp is not None:
            weigh_own_scores(nlp, self.key)
            evaluate_short_runs(nlp, get_examples)
            if GIVEN not in sources:
                check_sentence_setters(nlp, name=self.name)

    def align(self, example: Example) -> Alignment:
        """Work out what the component would learn from an annotated example, and what not."""
        return self._make_aligner(TokenTable([example.predicted])).align(0, example, self.key)

    # `cfg` is not saved whole, because it would then overrule the config on loading.

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        parts = srsly.msgpack_loads(super().to_bytes(exclude=[*exclude, "cfg"]))
        if "cfg" not in exclude:
            parts["changed_settings"] = self._changed_settings()
        return srsly.msgpack_dumps(parts)

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> "NestedMentions":
        super().from_bytes(bytes_data, exclude=[*exclude, "cfg"])
        if "cfg" not in exclude:
            self.cfg.update(srsly.msgpack_loads(bytes_data).get("changed_settings", {}))
        return self._after_loading()

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        super().to_disk(path, exclude=[*exclude, "cfg"])
        if "cfg" not in exclude:
            write_to_config(Path(path), self._changed_settings())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "NestedMentions":
        try:
            super().from_disk(path, exclude=[*exclude, "cfg"])
        except (ValueError, KeyError, TypeError) as error:
            hint = "" if isinstance(error, WeightsError) else f" {DAMAGED}"
            raise ValueError(f"Cannot load {Path(path, 'model')}: {error}{hint}") from None
        return self._after_loading()

    def _changed_settings(self) -> dict[str, Any]:
        return {k: self.cfg[k] for k, value in self._built_with.items() if self.cfg[k] != value}

    def _after_loading(self) -> "NestedMentions":
        for label in self.labels:
            self.vocab.strings.add(label, allow_transient=False)
        add_shortcuts(self._nlp.tokenizer)
        return self

    def _get_audit(self) -> GoldAudit:
        if self._audit is None:
            window = get_shim(self.model).window
            self._audit = GoldAudit(window=window, head_limits=self.head_limits)
        return self._audit

    def _make_aligner(self, tokens: TokenTable) -> Aligner:
        return Aligner(
            tokens,
            labels=self.labels,
            window=get_shim(self.model).window,
            representable=self._get_ensemble().members[0].head.representable,
        )

    def _align_annotated(
        self, aligner: Aligner, examples: Sequence[Example]
    ) -> Iterator[tuple[Example, Alignment]]:
        for i, example in enumerate(examples):
            if self.key in example.reference.spans:
                yield example, aligner.align(i, example, self.key)

    def _learn_about(self, example: Example) -> None:
        """Note where the example's sentences come from, and make room for new labels and kinds.

        `spacy train` gives no other chance to add a label to a sourced component.
        """
        sources = self.model.attrs["sentence_sources"]
        if len(example.predicted) > 1 and sentence_source(example.predicted) not in sources:
            self.model.attrs["sentence_sources"] = [*sources, sentence_source(example.predicted)]
        labels = dict.fromkeys(span.label_ for span in example.reference.spans[self.key])
        for label in labels:
            if label and self.add_label(label):
                warnings.warn(f"{self.name}: added the new label {label!r}.", stacklevel=1)
        self._make_room_for_kinds(example)

    def _make_room_for_kinds(self, example: Example) -> None:
        knows_kinds = self._get_ensemble().shapes.get("has_kinds", False)
        if not knows_kinds and has_kinds(example.reference.spans[self.key]):
            get_shim(self.model).add_kinds()
