"""Times a pipeline's prediction. Nothing here imports the plugin, so any version of it can run."""

import gc
import sys
import time
from collections.abc import Iterable

import spacy
from spacy.language import Language

_prepared: Language


def use_code(folder: str) -> None:
    """Make this process import the plugin from a folder."""
    if "spacy_nested" in sys.modules:
        raise RuntimeError("The installed plugin has already been imported.")
    sys.path.insert(0, folder)


def time_pipe(nlp: Language, first: Iterable[str], timed: Iterable[str]) -> float:
    """Time a newly loaded pipeline, whose caches know only the first few passages."""
    for _ in nlp.pipe(first):
        pass
    gc.collect()
    start = time.perf_counter()
    for _ in nlp.pipe(timed):
        pass
    return time.perf_counter() - start


def prepare(path: str, first: Iterable[str]) -> None:
    """Load the pipeline that `time_prepared` reads with, and give it the first few passages."""
    global _prepared
    _prepared = spacy.load(path)
    list(_prepared.pipe(first))
    gc.collect()


def time_prepared(texts: Iterable[str]) -> float:
    """Give the CPU time of one reading, which leaves out any time that the process was paused."""
    start = time.process_time()
    for _ in _prepared.pipe(texts):
        pass
    return time.process_time() - start


def list_mentions(path: str, texts: Iterable[str]) -> set[tuple[int, int, int, str]]:
    groups = enumerate(doc.spans["nested"] for doc in spacy.load(path).pipe(texts))
    return {(i, span.start, span.end, span.label_) for i, group in groups for span in group}
