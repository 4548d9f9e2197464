"""Measures how many planted annotation errors `review` puts among its first findings.

    python -m benchmarks.review corpus/litbank/train.spacy

It spoils 6% of the mentions in 40 documents, a third each dropped, relabelled and shortened, and
then runs the command with no options.
"""

import argparse
import json
import random
import resource
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import spacy
from spacy.tokens import Doc, DocBin, Span

N_DOCUMENTS = 40
SHARE = 0.06

FAULTS = ("dropped", "relabelled", "shortened")

# The fault and the original mention, by the document, start and end that a finding must name.
Planted = dict[tuple[str, int, int], tuple[str, tuple[int, int, str]]]


def spoil(docs: Sequence[Doc], seed: int) -> Planted:
    """Plant errors in the Docs, which must have an id, and return where they are."""
    generator = random.Random(seed)
    mentions = [list(doc.spans["nested"]) for doc in docs]
    labels = sorted({span.label_ for spans in mentions for span in spans})
    places = [(i, j) for i, spans in enumerate(mentions) for j in range(len(spans))]
    generator.shuffle(places)
    n_each = round(SHARE * len(places) / len(FAULTS))
    shortened = [(i, j) for i, j in places if len(mentions[i][j]) > 1][:n_each]
    others = [place for place in places if place not in shortened]
    faults = dict.fromkeys(shortened, "shortened") | dict.fromkeys(others[:n_each], "dropped")
    faults |= dict.fromkeys(others[n_each : 2 * n_each], "relabelled")

    planted: Planted = {}
    for i, doc in enumerate(docs):
        kept = []
        for j, original in enumerate(mentions[i]):
            start, end, label = original.start, original.end, original.label_
            fault = faults.get((i, j))
            if fault == "relabelled":
                label = generator.choice([other for other in labels if other != label])
            elif fault == "shortened":
                start, end = generator.choice([(start + 1, end), (start, end - 1)])
            span = Span(doc, start, end, label)
            if fault != "dropped":
                kept.append(span)
            if fault:
                truth = original.start_char, original.end_char, original.label_
                planted[doc.user_data["id"], span.start_char, span.end_char] = fault, truth
        doc.spans["nested"] = kept
    return planted


def count_hits(rows: Iterable[dict[str, Any]], planted: Planted) -> dict[str, Any]:
    """Count the planted errors that the rows point at exactly, and those that they would mend."""
    hits, mended = {}, set()
    for row in rows:
        if (place := (row["id"], row["start"], row["end"])) in planted:
            hits[place], truth = planted[place]
            if truth == (row["suggested_start"], row["suggested_end"], row["suggested_label"]):
                mended.add(place)
    return {"planted": len(hits), "mended": len(mended), **Counter(hits.values())}


def read_documents(corpus: Path, first: int) -> list[Doc]:
    """Read `N_DOCUMENTS` documents from the one at index `first`, with their indices as ids."""
    docs = list(DocBin().from_disk(corpus).get_docs(spacy.blank("en").vocab))
    for i, doc in enumerate(docs):
        doc.user_data["id"] = str(i)
    return docs[first : first + N_DOCUMENTS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a .spacy file")
    parser.add_argument("--first", type=int, default=0, help="the index of the first document")
    parser.add_argument("--seed", type=int, default=0, help="chooses the mentions to spoil")
    parser.add_argument("--keep", type=Path, help="a folder for the spoiled data and the findings")
    args = parser.parse_args()
    docs = read_documents(args.corpus, args.first)
    planted = spoil(docs, args.seed)
    with TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        data, findings = folder / "spoiled.spacy", folder / "findings.jsonl"
        DocBin(docs=docs, store_user_data=True).to_disk(data)
        command = ["nested", "review", data, "-o", findings, "-o", folder / "findings.html"]
        subprocess.run([sys.executable, "-m", "spacy", *map(str, command)], check=True)
        rows = [json.loads(line) for line in findings.read_bytes().splitlines()]
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    figures = {
        "n_planted": len(planted),
        "n_findings": len(rows),
        "cpu_minutes": round((usage.ru_utime + usage.ru_stime) / 60, 1),
        **{f"first_{n}": count_hits(rows[:n], planted) for n in (100, 300)},
        "all": count_hits(rows, planted),
    }
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
