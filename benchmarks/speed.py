"""Prediction from raw text, in batches and a sentence at a time, and training."""

from collections.abc import Sequence
from functools import partial
from itertools import islice

from spacy.language import Language
from spacy.training import Example

from .systems import BASELINE, STARTER, SYSTEMS, batches, load, read_sentences, untrained
from .timing import interleave, show

N_SINGLE_SENTENCES = 300
N_UPDATES = 20


def measure_speed(n_rounds: int) -> dict[str, dict[str, float]]:
    pipelines = {name: load(name) for name in (STARTER, *SYSTEMS)}
    examples = read_sentences(pipelines[BASELINE], "test")
    texts = [example.text for example in examples]
    few = texts[:: len(texts) // N_SINGLE_SENTENCES][:N_SINGLE_SENTENCES]
    in_batches = interleave(
        {n: partial(_pipe, nlp, texts) for n, nlp in pipelines.items()}, n_rounds
    )
    singly = interleave({n: partial(_call, nlp, few) for n, nlp in pipelines.items()}, n_rounds)

    updates = {}
    for name in SYSTEMS:
        nlp, training_examples = untrained(name)
        some = list(islice(batches(training_examples), N_UPDATES))
        updates[name] = partial(_update, nlp, some)
        n_training_words = sum(len(example) for batch in some for example in batch)
    training = interleave(updates, n_rounds)

    n_words = sum(map(len, examples))
    figures = {
        name: {
            "words_per_second": n_words / in_batches[name],
            "speedup": in_batches[BASELINE] / in_batches[name],
            "ms_per_sentence": 1000 * singly[name] / len(few),
            "sentence_time_ratio": singly[name] / singly[BASELINE],
        }
        for name in pipelines
    }
    for name in SYSTEMS:
        figures[name]["training_words_per_second"] = n_training_words / training[name]
        figures[name]["training_speedup"] = training[BASELINE] / training[name]
    forms = ("{:,.0f}", "{:.1f}x", "{:.2f}", "{:.2f}x", "{:,.0f}", "{:.1f}x")
    show(
        f"One thread, against {BASELINE}",
        ("system", "words/s", "speed", "ms/sentence", "time", "training words/s", "speed"),
        [
            [name, *map(str.format, forms, row.values()), "", ""][:7]
            for name, row in figures.items()
        ],
    )
    return figures


def _pipe(nlp: Language, texts: Sequence[str]) -> None:
    for _ in nlp.pipe(texts):
        pass


def _call(nlp: Language, texts: Sequence[str]) -> None:
    for text in texts:
        nlp(text)


def _update(nlp: Language, some: Sequence[list[Example]]) -> None:
    for batch in some:
        nlp.update(batch, drop=0.1)
