"""The training loop. It follows a config as `spacy train` does, but can start at any step."""

import random
import time
from collections import Counter
from collections.abc import Iterator
from itertools import count, islice, repeat
from typing import Any

from spacy.language import Language
from spacy.training import Example
from spacy.util import load_model_from_config, registry
from thinc.api import Config, fix_random_seed


class Trainer:
    """Holds a pipeline in memory, with the optimizer and the corpora that a config describes."""

    def __init__(self, config: Config, nlp: Language | None = None) -> None:
        """Initialize the config's pipeline, or give `nlp` the config's training settings."""
        values = config.interpolate()
        if values["training"]["seed"] is not None:
            fix_random_seed(values["training"]["seed"])
        self.nlp = nlp or load_model_from_config(config.copy(), auto_fill=True)
        self.settings = settings = registry.resolve(values["training"])
        self._train, self._dev = (
            registry.resolve({"it": values["corpora"][settings[key].partition(".")[2]]})["it"]
            for key in ("train_corpus", "dev_corpus")
        )
        if nlp is None:
            sourced = [name for name, part in config["components"].items() if "source" in part]
            # As in spaCy, only the start of a streamed corpus serves to initialize.
            limit = 100 if settings["max_epochs"] == -1 else None
            with self.nlp.select_pipes(disable=[*settings["frozen_components"], *sourced]):
                self.nlp.initialize(
                    lambda: islice(self._train(self.nlp), limit), sgd=settings["optimizer"]
                )
        # Initialization may have completed the score weights, for a key other than "nested".
        weights = self.nlp.config["training"]["score_weights"] | settings["score_weights"]
        for section in ("paths", "system", "corpora", "training"):
            self.nlp.config[section] = config.copy()[section]
        self.nlp.config["training"]["score_weights"] = weights

    def take_steps(self, n_done: int = 0) -> Iterator[dict[str, Any]]:
        """Pass over the batches and rates of `n_done` steps, and take the rest.

        Each step yields what a spaCy logger needs to know, apart from scores. The losses add up
        until the caller clears them.
        """
        nlp, settings, start, n_words = self.nlp, self.settings, time.monotonic(), 0
        optimizer, frozen = settings["optimizer"], settings["frozen_components"]
        n_parts = settings["accumulate_gradient"]
        dropout, losses = settings["dropout"], Counter[str]()
        dropouts = dropout if isinstance(dropout, Iterator) else repeat(dropout)
        options: Any = {"sgd": False, "exclude": frozen, "losses": losses}
        options["annotates"] = settings["annotating_components"]
        batches = islice(self._make_batches(), settings["max_steps"] or None)
        for step, ((epoch, batch), drop) in enumerate(zip(batches, dropouts, strict=False)):
            if step < n_done:
                optimizer.step_schedules()
                continue
            if settings["before_update"]:
                settings["before_update"](nlp, {"step": step, "epoch": epoch})
            for part in (batch[i::n_parts] for i in range(min(n_parts, len(batch)))):
                nlp.update(part, drop=drop, **options)
            for name, pipe in nlp.pipeline:
                if name not in frozen and getattr(pipe, "is_trainable", False):
                    pipe.finish_update(optimizer)  # type: ignore[attr-defined]
            optimizer.step_schedules()
            n_words += sum(map(len, batch))
            info = {"step": step + 1, "epoch": epoch, "losses": losses, "words": n_words}
            yield {**info, "checkpoints": [], "seconds": int(time.monotonic() - start)}

    def read_dev(self) -> list[Example]:
        return list(self._dev(self.nlp))

    def evaluate(self) -> tuple[float, dict[str, Any]]:
        """Score the pipeline on dev, note that in its meta, and return the total and its parts."""
        scores = self.nlp.evaluate(self.read_dev())
        weights = self.nlp.config["training"]["score_weights"]
        self.nlp.meta["performance"] = {name: scores.get(name, 0.0) for name in weights}
        return sum((scores.get(name) or 0) * w for name, w in weights.items() if w), scores

    def _make_batches(self) -> Iterator[tuple[int, list[Example]]]:
        """Yield each batch with its epoch. A `max_epochs` of -1 streams the corpus unshuffled."""
        n_epochs, order = self.settings["max_epochs"], random.Random(self.settings["seed"])
        examples = list(self._train(self.nlp)) if n_epochs >= 0 else []
        for epoch in range(n_epochs) if n_epochs > 0 else count():
            order.shuffle(examples)
            batch = None
            for batch in self.settings["batcher"](examples or self._train(self.nlp)):
                yield epoch, batch
            if batch is None:
                raise ValueError("The training corpus has no examples. Check its path and limits.")
