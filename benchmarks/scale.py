"""Compares the time and peak memory of a long document with those of one a tenth as long."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, product
from statistics import median

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example

from .systems import OURS, load, read_sentences, untrained
from .timing import peak_mb, show

SHORT, LONG = 20_000, 200_000
TASKS = ("trained", "untrained", "training")


def measure_scale() -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    # Peak memory never falls, so each case has a new process.
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        for name, task, punctuated in product(OURS, TASKS, (True, False)):
            ratio, growth = pool.submit(_measure, name, task, punctuated).result()
            case = {"system": name, "task": task, "punctuated": punctuated}
            rows.append({**case, "time_ratio": round(ratio, 1), "more_mb": round(growth)})
    show(f"{LONG:,} tokens against {SHORT:,}", list(rows[0]), [list(row.values()) for row in rows])
    return rows


def _measure(name: str, task: str, punctuated: bool) -> tuple[float, float]:
    nlp = load(name) if task == "trained" else untrained(name, "dev")[0]
    nlp.max_length = 100 * LONG
    sentences = [example.reference for example in read_sentences(nlp, "test")]

    def seconds(n_tokens: int, n_rounds: int) -> float:
        gold = _document(nlp, sentences, n_tokens, punctuated)
        text, times = gold.text, []
        for _ in range(n_rounds):
            start = time.perf_counter()
            if task == "training":
                nlp.update([Example(nlp.make_doc(text), gold)])
            else:
                nlp(text)
            times.append(time.perf_counter() - start)
        return median(times)

    seconds(SHORT, 1)
    short, before = seconds(SHORT, 5), peak_mb()
    return seconds(LONG, 1 if task == "training" else 3) / short, peak_mb() - before


def _document(nlp: Language, sentences: list[Doc], n_tokens: int, punctuated: bool) -> Doc:
    """Repeat the test sentences, with their mentions, until a Doc has that many tokens."""
    words: list[str] = []
    mentions = []
    for sentence in cycle(sentences):
        places = []
        for token in sentence:
            places.append(len(words))
            if not token.is_space and (punctuated or token.is_alpha):
                words.append(token.text)
        places.append(len(words))
        mentions += [(places[s.start], places[s.end], s.label_) for s in sentence.spans["nested"]]
        if len(words) >= n_tokens:
            break
    doc = Doc(nlp.vocab, words=words[:n_tokens], spaces=[True] * n_tokens)
    doc.spans["nested"] = [Span(doc, *m) for m in mentions if m[0] < m[1] <= n_tokens]
    return doc
