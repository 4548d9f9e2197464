"""Measures a student of `distill` beside its teacher, with no gold used inside the run.

    python -m benchmarks.teachers bc5cdr AIONER/data/pubtator
    python -m benchmarks.teachers crossner CrossNER/ner_data/music
    python -m benchmarks.teachers bc5cdr AIONER/data/pubtator --teacher gliner:NAME

The teacher is a list of terms, unless one is named. For BC5CDR, the list has the 100 commonest
chemicals and diseases of five letters or more in the first 150 training abstracts, and the other
850 are the raw text. For CrossNER, it has the names in the training file, and the dev file is the
raw text. With --dev, the last part of the raw text is scored in place of the test file, and is
not labelled. Any other option goes to `distill`.
"""

import argparse
import csv
import json
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import spacy
import srsly
from spacy.tokens import Doc

from spacy_nested.cli import app
from spacy_nested.io.formats.reading import read_docs
from spacy_nested.pretrained.loading import load_pipeline
from spacy_nested.training.distillation.passages import Passage
from spacy_nested.training.distillation.run import measure

N_LISTED_ABSTRACTS, _N_TERMS, _FEWEST_LETTERS = 150, 100, 5
_N_DEV = {"bc5cdr": 150, "crossner": 100}


def read(path: Path) -> list[Doc]:
    return read_docs([path], spacy.blank("en"))[0]


def list_commonest(docs: Sequence[Doc]) -> dict[str, str]:
    spans = [s for doc in docs for s in doc.spans["nested"] if len(s.text) >= _FEWEST_LETTERS]
    terms: dict[str, str] = {}
    for label in sorted({span.label_ for span in spans}):
        counts = Counter(span.text.lower() for span in spans if span.label_ == label)
        terms |= {term: label for term, _ in counts.most_common(_N_TERMS)}
    return terms


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("corpus", choices=list(_N_DEV))
    parser.add_argument("folder", type=Path)
    parser.add_argument("--teacher")
    parser.add_argument("--dev", action="store_true")
    parser.add_argument("--output", type=Path, help="A folder in which to keep the run.")
    arguments, options = parser.parse_known_args()
    folder = arguments.folder
    if arguments.corpus == "bc5cdr":
        docs, test_path = read(folder / "BC5CDR_TrainDev.PubTator"), folder / "BC5CDR_Test.PubTator"
        terms, raw = list_commonest(docs[:N_LISTED_ABSTRACTS]), docs[N_LISTED_ABSTRACTS:]
    else:
        spans = (span for doc in read(folder / "train.txt") for span in doc.spans["nested"])
        terms = {span.text: span.label_ for span in spans}
        raw, test_path = read(folder / "dev.txt"), folder / "test.txt"
    cut = -_N_DEV[arguments.corpus]
    raw, scored = (raw[:cut], raw[cut:]) if arguments.dev else (raw, read(test_path))
    gold, labels = [Passage.of_gold(doc, "nested") for doc in scored], sorted({*terms.values()})

    with TemporaryDirectory() as temporary:
        terms_path, texts_path = Path(temporary, "terms.csv"), Path(temporary, "texts.jsonl")
        with terms_path.open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream).writerows([("term", "label"), *terms.items()])
        srsly.write_jsonl(texts_path, ({"text": doc.text} for doc in raw))
        teacher, run = (
            arguments.teacher or str(terms_path),
            arguments.output or Path(temporary, "run"),
        )
        if teacher.startswith("gliner:"):
            options += ["--labels", ",".join(labels)]
        start = time.process_time()
        app(["distill", teacher, str(texts_path), "-o", str(run), *options], standalone_mode=False)
        figures = {
            "cpu_seconds": time.process_time() - start,
            "teacher": measure(load_pipeline(teacher, labels), gold, time.process_time),
            "student": measure(load_pipeline(str(run / "model-best")), gold, time.process_time),
        }
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
