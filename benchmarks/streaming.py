"""The `annotate` command from start to end: its memory over many records, and its processes."""

import json
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import spacy

from .systems import read_sentences
from .timing import peak_mb, show

# The number of records, and of processes.
CASES = ((100_000, 1), (1_000_000, 1), (1_000_000, 2))
N_WORDS = 8


def measure_streaming() -> list[dict[str, float]]:
    """A record is the start of a sentence and a word of its own, so the vocabulary grows."""
    starts = [e.predicted[:N_WORDS].text for e in read_sentences(spacy.blank("en"), "test")]
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        source, output = Path(scratch, "in.jsonl"), Path(scratch, "out.jsonl")
        for n_records, n_process in CASES:
            with source.open("w", encoding="utf-8") as stream:
                for i, text in enumerate(islice(cycle(starts), n_records)):
                    stream.write(json.dumps({"id": i, "text": f"{text} w{i}"}) + "\n")
            seconds, peak = _run("annotate", source, "-o", output, "--n-process", n_process)
            case = {"records": n_records, "processes": n_process}
            rows.append({**case, "seconds": round(seconds, 1), "peak_mb": round(peak)})
    show("annotate, with fiction", list(rows[0]), [list(row.values()) for row in rows])
    return rows


def _run(*arguments: object) -> tuple[float, float]:
    """Seconds, and the peak memory of the main process."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "spacy", "nested", *map(str, arguments)])
    peak = 0.0
    while process.poll() is None:
        peak = max(peak, peak_mb(process.pid))
        time.sleep(0.05)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return time.perf_counter() - start, peak
