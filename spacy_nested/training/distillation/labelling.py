"""Has a teacher label texts into a file, in a way that a killed run can resume."""

import time
from collections.abc import Iterable
from pathlib import Path

from spacy.util import minibatch

from ..progress import Log, format_duration
from .labels import skip_finished, write_passages
from .passages import cut_text
from .teacher import Teacher

# The teacher sorts this many passages by length, and a killed run loses at most so many.
_PASSAGES_AT_A_TIME = 256
_SECONDS_BETWEEN_LINES = 30


def label_texts(teacher: Teacher, texts: Iterable[str], path: Path, log: Log) -> None:
    """Cut the texts into passages, and add to the file those that it does not hold yet."""
    passages = [passage for text in texts for passage in cut_text(text)]
    if not passages:
        raise ValueError("There is no text to label. Name files or folders that hold some.")
    n_before = n_done = skip_finished(path, iter(passages))
    if n_before:
        log(f"Passages that were labelled before: {n_before:,}")
    start = last_line = time.monotonic()
    with path.open("ab") as stream:
        for batch in minibatch(passages[n_before:], _PASSAGES_AT_A_TIME):
            write_passages(stream, teacher.label(batch))
            n_done, now = n_done + len(batch), time.monotonic()
            if now - last_line >= _SECONDS_BETWEEN_LINES:
                seconds = (now - start) / (n_done - n_before) * (len(passages) - n_done)
                left = format_duration(seconds)
                log(f"Passage {n_done:,} of {len(passages):,}, about {left} left")
                last_line = now
    log(f"Passages labelled by the teacher: {len(passages):,}, in {path}")
