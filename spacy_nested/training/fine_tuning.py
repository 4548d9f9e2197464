"""Sets a trained pipeline up for fine-tuning: its config, its labels and its credit."""

from collections.abc import Mapping, Sequence
from typing import Any

import spacy
from spacy.tokens import Doc, Span
from thinc.api import Config

from ..component.pipe import NestedMentions
from ..pretrained import locate
from ..spans.coverage import Coverage
from ..spans.groups import read_attr, read_marks
from .presets import apply_preset
from .progress import Log


class Source:
    """The pipeline that a run starts from. Its last spacy-nested component is the one trained."""

    def __init__(self, name: str, overrides: Mapping[str, Any]) -> None:
        """Load it by its name or folder, with overrides of its components' settings."""
        self.name = name
        try:
            self.nlp = spacy.load(locate(name), config=dict(overrides))
        except OSError as error:
            raise ValueError(f"Cannot load the pipeline {name!r}: {error}") from None
        pipes = [pipe for _, pipe in self.nlp.pipeline if isinstance(pipe, NestedMentions)]
        if not pipes:
            raise ValueError(
                f"The pipeline {name!r} has no spacy-nested component to fine-tune, only "
                f"{self.nlp.pipe_names}. To use its word vectors, give it as --vectors."
            )
        self.pipe = pipes[-1]
        # An encoder that other components also listen to stays frozen, or they would suffer.
        self._trained = [self.pipe.name] + [
            name
            for name, pipe in self.nlp.pipeline
            if getattr(pipe, "listening_components", None) == [self.pipe.name]
        ]
        factories = [self.nlp.get_pipe_meta(name).factory for name in self._trained]
        self.preset = "transformer" if "transformer" in factories else "fine-tuning"

    def make_config(self) -> Config:
        """Make the config by which `spacy train` would fine-tune this pipeline."""
        nlp, place = self.nlp, locate(self.name)
        factory = nlp.get_pipe_meta(self.pipe.name).factory
        config = apply_preset(self.preset, factory, lang=str(nlp.lang))
        config["nlp"] = nlp.config.interpolate()["nlp"]
        config["components"] = {name: {"source": place} for name in nlp.component_names}
        copy_base = {"@callbacks": "spacy.copy_from_base_model.v1"}
        config["initialize"]["before_init"] = {**copy_base, "tokenizer": place, "vocab": place}
        frozen = [name for name in nlp.pipe_names if name not in self._trained]
        earlier = nlp.pipe_names[: nlp.pipe_names.index(self.pipe.name)]
        config["training"].update(
            frozen_components=frozen,
            annotating_components=[name for name in earlier if name in frozen],
            score_weights=dict.fromkeys(nlp.config["training"]["score_weights"])
            | {f"spans_{self.pipe.key}_{m}": 1.0 if m == "f" else 0.0 for m in "fpr"}
            | {f"spans_{self.pipe.key}_per_type": None},
        )
        # A model that was trained on the corpus's tags still needs them.
        for name, reader in config["corpora"].items():
            if nlp.config["corpora"].get(name, {}).get("gold_pos"):
                reader.update(gold_tokens=True, gold_pos=True)
        return config

    def fill_in_labels(self, docs: Sequence[Doc]) -> int:
        """Add the pipeline's predictions for labels that a Doc is not annotated for.

        They keep the encoder from drifting away from those labels. Returns their number.
        """
        key, n_added = self.pipe.key, 0
        partial = [doc for doc in docs if Coverage.of(doc.spans[key]).labels is not None]
        for doc, found in zip(partial, self.nlp.pipe(doc.text for doc in partial), strict=True):
            group = doc.spans[key]
            coverage = Coverage.of(group)
            # A label with gold mentions is the user's own, even if it is not annotated throughout.
            own = {*(coverage.labels or ()), *(span.label_ for span in group)}
            unknown = tuple(label for label in self.pipe.labels if label not in own)
            to_fill = Coverage(unknown, coverage.ranges)
            kinds = found.spans[key].attrs.get("kinds") or [None] * len(found.spans[key])
            for span, kind in zip(found.spans[key], kinds, strict=False):
                place = span.start_char, span.end_char, span.label_
                if to_fill.covers(*place) and (added := doc.char_span(*place)) is not None:
                    _append(doc, key, added, kind)
                    n_added += 1
            group.attrs["annotated_labels"] = [*(coverage.labels or ()), *unknown]
        return n_added

    def fill_in_kinds(self, docs: Sequence[Doc]) -> None:
        """Give gold mentions the kind that the pipeline predicts for the same extent, if any.

        Without them, its classifier of kinds would learn nothing while the encoder under it moved.
        """
        key = self.pipe.key
        if not self.pipe.has_kinds:
            return
        for doc, found in zip(docs, self.nlp.pipe(doc.text for doc in docs), strict=True):
            predicted = {(m.start, m.end): m.kind for m in read_marks(found.spans[key])}
            doc.spans[key].attrs["kinds"] = [
                kind or predicted.get((span.start_char, span.end_char))
                for span, kind in zip(
                    doc.spans[key], read_attr(doc.spans[key], "kinds"), strict=True
                )
            ]

    def adopt_labels(self, docs: Sequence[Doc], log: Log) -> None:
        """Add the labels of these Docs, and drop those that they rule out by having none."""
        groups = [doc.spans[self.pipe.key] for doc in docs]
        found = {span.label_ for group in groups for span in group if span.label_}
        added = [label for label in sorted(found) if self.pipe.add_label(label)]
        if added:
            log(f"Labels added: {', '.join(added)}")
        dropped = [label for label in self.pipe.labels if label not in found]
        if dropped and all(Coverage.of(group).labels is None for group in groups):
            self.pipe.restrict_labels([label for label in self.pipe.labels if label in found])
            log(
                f"Labels dropped, because the data has none: {', '.join(dropped)}. To keep them, "
                "say which labels the data is annotated for, with --annotated-labels."
            )

    def pass_on_credit(self) -> None:
        """Give the pipeline the meta of a new one, with the source's licence and credit."""
        meta = self.nlp.meta
        title = f"{meta['lang']}_{meta['name']} {meta['version']}"
        credit = {key: meta[key] for key in ("author", "url", "license") if meta.get(key)}
        self.nlp.meta = {
            "description": f"Nested entity mentions. Fine-tuned from {title}.",
            "license": meta.get("license", ""),
            "sources": [{"name": title, **credit}, *meta.get("sources", ())],
            "requirements": meta.get("requirements", []),
        }


def _append(doc: Doc, key: str, span: Span, kind: str | None) -> None:
    """Add a mention to a gold group, and to those of its lists that have a value for each."""
    group = doc.spans[key]
    if kind is not None:
        group.attrs.setdefault("kinds", [None] * len(group))
    for name, value in (("kinds", kind), ("weights", 1.0)):
        if name in group.attrs:
            group.attrs[name] = [*group.attrs[name], value]
    group.append(span)
