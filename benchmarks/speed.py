"""Measures prediction on text that is read once, from raw strings to filled Docs, and training."""

from collections.abc import Sequence
from functools import partial
from itertools import islice
from statistics import median

from spacy.language import Language
from spacy.training import Example

from .systems import BASELINE, TOKENIZER, TRAINED, batches, list_predictors, load, untrained
from .texts import Texts
from .timing import interleave, show, time_pipe

N_UPDATES = 10


def measure_speed(texts: Texts, n_rounds: int) -> dict[str, dict[str, float]]:
    """Give each system's words a second. All are credited with the words of spaCy's tokenizer."""
    seconds: dict[str, list[float]] = {name: [] for name in list_predictors()}
    for _ in range(n_rounds):
        for name, times in seconds.items():
            times.append(time_pipe(load(name), *texts))
    n_words = sum(map(len, load(TOKENIZER).pipe(texts.timed)))
    rates = {name: n_words / median(times) for name, times in seconds.items()}
    figures = {
        name: {"words_per_second": rate, "speedup": rate / rates[BASELINE]}
        for name, rate in rates.items()
    }
    rates = _measure_training(n_rounds)
    for name, rate in rates.items():
        figures[name].update(
            training_words_per_second=rate, training_speedup=rate / rates[BASELINE]
        )
    forms = ("{:,.0f}", "{:.1f}x") * 2
    show(
        f"One thread, on {n_words:,} words, against {BASELINE}",
        ("system", "words/s", "speed", "training words/s", "speed"),
        [
            [name, *map(str.format, forms, row.values()), "", ""][:5]
            for name, row in figures.items()
        ],
    )
    return figures


def _measure_training(n_rounds: int) -> dict[str, float]:
    updates, n_words = {}, {}
    for name in TRAINED:
        nlp, examples = untrained(name, "dev")
        some = list(islice(batches(examples), N_UPDATES))
        updates[name] = partial(_update, nlp, some)
        n_words[name] = sum(len(example) for batch in some for example in batch)
    return {name: n_words[name] / time for name, time in interleave(updates, n_rounds).items()}


def _update(nlp: Language, some: Sequence[list[Example]]) -> None:
    for batch in some:
        nlp.update(batch, drop=0.1)
