"""Sets a trained pipeline up for fine-tuning: its config, its labels and its credit."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import spacy
from spacy.tokens import Doc
from thinc.api import Config

from ..component.pipe import NestedMentions
from ..io.corpus_reader import escape_path
from ..io.resuming import checksum, checksum_files
from ..pretrained import locate
from ..spans.coverage import Coverage
from ..spans.groups import make_group, read_gold, read_marks
from ..spans.mentions import Mark
from .presets import apply_preset, list_settings
from .privacy import forget_rare_words
from .progress import Log

# A network that learns new labels from little data overfits, unless it is given this much noise.
_NOISE = {"swap_rate": 0.4, "adversarial": 0.2, "encoder.dropout": 0.25}


class Source:
    """The pipeline that a run starts from. Its last spacy-nested component is the one trained."""

    def __init__(self, name: str, overrides: Mapping[str, Any]) -> None:
        """Load it by its name or folder, with overrides of its components' settings."""
        self.name = name
        self.nlp = spacy.load(locate(name), config=dict(overrides))
        pipes = [pipe for _, pipe in self.nlp.pipeline if isinstance(pipe, NestedMentions)]
        if not pipes:
            raise ValueError(
                f"The pipeline {name!r} has no spacy-nested component to fine-tune, only "
                f"{self.nlp.pipe_names}. To use its word vectors, give it as --vectors."
            )
        self.pipe = pipes[-1]
        forget_rare_words(self.nlp)
        # An encoder that other components also listen to stays frozen, or they would suffer.
        self._trained = [self.pipe.name] + [
            name
            for name, pipe in self.nlp.pipeline
            if getattr(pipe, "listening_components", None) == [self.pipe.name]
        ]
        factories = [self.nlp.get_pipe_meta(name).factory for name in self._trained]
        self.preset = "transformer" if "transformer" in factories else "fine-tuning"

    def lacks_most(self, labels: Counter[str]) -> bool:
        """Tell whether most of the counted mentions have labels that are new to the pipeline."""
        return 2 * sum(labels[label] for label in self.pipe.labels) < labels.total()

    def list_noise(self) -> dict[str, float]:
        """Give the overrides with which to load the pipeline for new labels and little data."""
        settings = list_settings(self.nlp.config["components"], "components.")
        noise = {f"components.{self.pipe.name}.model.{key}": x for key, x in _NOISE.items()}
        return {key: value for key, value in noise.items() if key in settings}

    def make_config(self) -> Config:
        """Make the config by which `spacy train` would fine-tune this pipeline."""
        nlp, place = self.nlp, escape_path(locate(self.name))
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

    def checksum(self) -> str:
        """Compute a checksum of the weights and the model's settings, before any training."""
        return checksum([checksum_files([self.nlp.path]), self.nlp.config["components"]])

    @contextmanager
    def lend(self) -> Iterator[None]:
        """Let the pipeline be trained, and then give it back the weights that it had."""
        pipes: list[Any] = [self.nlp.get_pipe(name) for name in self._trained]
        saved = [pipe.to_bytes(exclude=["vocab"]) for pipe in pipes]
        yield
        for pipe, weights in zip(pipes, saved, strict=True):
            pipe.from_bytes(weights, exclude=["vocab"])

    def fill_in(
        self, docs: Sequence[Doc], log: Log, *, labels: Collection[str] | None = None
    ) -> None:
        """Add the pipeline's predictions where the gold says nothing.

        Those are the labels that a Doc is not annotated for, and the kind, head and subtype of a
        gold mention. Without them, their layers would learn nothing while the encoder moved.
        Only `labels` are filled in, if they are given.
        """
        key, n_added = self.pipe.key, 0
        wanted = [label for label in self.pipe.labels if labels is None or label in labels]
        for doc, output in zip(docs, self.nlp.pipe(doc.text for doc in docs), strict=True):
            group, found = doc.spans[key], read_marks(output.spans[key])
            marks, coverage = read_gold(group), Coverage.of(group)
            by_key, by_extent = {m.key: m for m in found}, {m[:2]: m for m in found}
            marks = [_complete(m, by_key.get(m.key) or by_extent.get(m[:2], m)) for m in marks]
            if coverage.labels is not None:
                # A label with gold mentions is the user's own, even if it is not marked throughout.
                own = {*coverage.labels, *(mark.label for mark in marks)}
                unknown = tuple(label for label in wanted if label not in own)
                to_fill = Coverage(unknown, coverage.ranges)
                added = [m for m in found if to_fill.covers(*m.key) and doc.char_span(*m[:2])]
                marks += [_complete(Mark(*mark.key), mark) for mark in added]
                coverage = Coverage((*coverage.labels, *unknown), coverage.ranges)
                n_added += len(added)
            doc.spans[key] = make_group(doc, marks, name=key, attrs=coverage.as_attrs())
        if n_added:
            log(f"Mentions that {self.name} filled in for the other labels: {n_added:,}")

    def adopt_labels(self, labels: Collection[str], log: Log, *, keeps_others: bool) -> None:
        """Add the data's labels, and drop the pipeline's others unless they are to be kept."""
        if added := [label for label in sorted(labels) if self.pipe.add_label(label)]:
            log(f"Labels added: {', '.join(added)}")
        dropped = [label for label in self.pipe.labels if label not in labels]
        if dropped and not keeps_others:
            self.pipe.restrict_labels(labels)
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


def _complete(gold: Mark, found: Mark) -> Mark:
    """Give a gold mention what it lacks and a prediction of the same extent has."""
    if gold.subtype is None and found.score is not None and found.label == gold.label:
        gold = gold._replace(subtype=found.subtype or "")
    return gold._replace(kind=gold.kind or found.kind, head=gold.head or found.head)
