"""The pipelines that are compared, and the LitBank sentences that they read."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from random import Random
from typing import Any

import spacy
import typer
from spacy.language import Language
from spacy.training import Example, minibatch_by_words
from spacy.util import filter_spans
from thinc.api import fix_random_seed

from spacy_nested import load_starter
from spacy_nested.annotations.corpus import make_corpus
from spacy_nested.cli.errors import fail

OURS = ("anchor_region", "nested_transition")
STARTER, BASELINE = "starter", "spancat"
_UP_TO_8 = {"@misc": "spacy.ngram_range_suggester.v1", "min_size": 1, "max_size": 8}
# Each system's factory, and its config beyond the factory's defaults.
SYSTEMS: dict[str, tuple[str, dict[str, Any]]] = {
    **{name: (name, {}) for name in OURS},
    BASELINE: ("spancat", {"spans_key": "nested"}),
    "spancat, spans up to 8": ("spancat", {"spans_key": "nested", "suggester": _UP_TO_8}),
    "ner": ("ner", {}),
}
BATCH_WORDS = 1000


def read_sentences(nlp: Language, split: str) -> list[Example]:
    """Each as raw text, with the outermost mentions also in `doc.ents`."""
    path = Path("corpus", "litbank", f"{split}.spacy")
    examples = []
    for piece in make_corpus(path, max_length=1, gold_sentences=True)(nlp):
        gold = piece.reference
        gold.set_ents(filter_spans(gold.spans["nested"]))
        examples.append(Example(nlp.make_doc(gold.text.strip()), gold))
    return examples


def batches(examples: Sequence[Example]) -> Iterable[list[Example]]:
    """Shuffled, as the batcher of `spacy init config` makes them at its full size."""
    return minibatch_by_words(Random(0).sample(examples, len(examples)), size=BATCH_WORDS)


def trained_path(name: str) -> Path:
    if name in OURS:
        return Path("training", f"litbank-{name}-fast", "model-best")
    return Path("training", "benchmark", name.replace(", spans up to ", "-"))


def load(name: str) -> Language:
    """Ours come from `train-litbank`. A peer is trained for an epoch, once, and kept.

    More training would not change its work, but for a few more spans to write.
    """
    if name == STARTER:
        return load_starter()
    path = trained_path(name)
    if not path.exists() and name in OURS:
        fail(f"{path} is missing. Run: spacy project run train-litbank . --vars.algorithm {name}")
    if not path.exists():
        typer.echo(f"Training {name} for one epoch.")
        nlp, examples = untrained(name)
        for batch in batches(examples):
            nlp.update(batch, drop=0.1)
        path.parent.mkdir(parents=True, exist_ok=True)
        nlp.to_disk(path)
    return spacy.load(path)


def untrained(name: str, split: str = "train") -> tuple[Language, list[Example]]:
    fix_random_seed(0)
    factory, config = SYSTEMS[name]
    nlp = spacy.blank("en")
    nlp.add_pipe(factory, config=config)
    examples = read_sentences(nlp, split)
    nlp.initialize(lambda: examples)
    return nlp, examples
