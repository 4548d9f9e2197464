"""Measures what a server meets: latency, threads, a worker's memory, and the first call."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from typing import Any

from spacy.language import Language

from .systems import BASELINE, SPACY_NER, list_predictors, load, locate
from .texts import Texts
from .timing import show

N_SENTENCES, N_THREADS = 500, 8
_OURS = ("general", "nested_transition")

# This runs in a new process. Ours go on answering until they have changed to the kernels.
_WORKER = """
import itertools, json, re, sys, time
times = [time.perf_counter()]
import spacy
times.append(time.perf_counter())
nlp = spacy.load(sys.argv[1])
first, *others = json.load(sys.stdin)
times.append(time.perf_counter())
nlp(first)
times.append(time.perf_counter())
slowest, n_more = 0, 20
for i, sentence in enumerate(itertools.cycle(others)):
    start = time.perf_counter()
    nlp(sentence)
    slowest = max(slowest, time.perf_counter() - start)
    n_more -= sys.argv[2] == "peer" or "numba" in sys.modules
    if i >= 600 and (n_more < 0 or start - times[3] > 600):
        break
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
steps = [later - earlier for earlier, later in itertools.pairwise(times)]
print(json.dumps([*steps, slowest, time.perf_counter() - times[3], peak]))
"""


def measure_serving(texts: Texts, n_rounds: int) -> dict[str, dict[str, float]]:
    sentences = texts.sentences(N_SENTENCES)
    names = [name for name in list_predictors() if name in (*_OURS, BASELINE, SPACY_NER)]
    rounds = [{n: _measure_calls(n, texts, sentences) for n in names} for _ in range(n_rounds)]
    figures = {
        name: {key: median(one[name][key] for one in rounds) for key in rounds[0][name]}
        | _measure_worker(name, sentences)
        for name in names
    }
    header = ["system", *figures[BASELINE]]
    rows = [[name, *(f"{value:.3g}" for value in row.values())] for name, row in figures.items()]
    show(f"{N_SENTENCES} sentences, one call each", header, rows)
    return figures


def _measure_calls(name: str, texts: Texts, sentences: list[str]) -> dict[str, float]:
    nlp, seconds = _load_warm(name, texts), []
    for sentence in sentences:
        start = time.perf_counter()
        nlp(sentence)
        seconds.append(time.perf_counter() - start)
    nlp = _load_warm(name, texts)
    with ThreadPoolExecutor(N_THREADS) as pool:
        start = time.perf_counter()
        list(pool.map(nlp, sentences))
        threaded = time.perf_counter() - start
    return {
        "median_ms": 1000 * median(seconds),
        "p99_ms": 1000 * quantiles(seconds, n=100)[-1],
        "threaded_time_ratio": threaded / sum(seconds),
    }


def _load_warm(name: str, texts: Texts) -> Language:
    nlp = load(name)
    list(nlp.pipe(texts.first))
    nlp(texts.first[0][:80])
    return nlp


def _measure_worker(name: str, sentences: list[str]) -> dict[str, Any]:
    """Start a worker with an empty cache for the times, and another with that cache for memory."""
    with TemporaryDirectory() as cache:
        cold, warm = (
            json.loads(
                subprocess.check_output(
                    [
                        sys.executable,
                        "-c",
                        _WORKER,
                        locate(name),
                        "ours" if name in _OURS else "peer",
                    ],
                    input=json.dumps(sentences).encode(),
                    env={**os.environ, "NUMBA_CACHE_DIR": cache},
                )
            )
            for _ in range(2)
        )
    keys = ("import_s", "load_s", "first_call_s", "slowest_call_s", "serving_s")
    return {
        **dict(zip(keys, cold[:5], strict=True)),
        "slowest_cached_s": warm[3],
        "peak_mb": warm[5],
    }
