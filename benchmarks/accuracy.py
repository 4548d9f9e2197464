"""F1 of the pipelines that the workflows have trained, from raw text and from gold sentences."""

from pathlib import Path

import spacy

from spacy_nested.annotations.corpus import make_corpus
from spacy_nested.cli.errors import fail

from .timing import show


def measure_accuracy() -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    for folder in sorted(Path("training").glob("*/model-best")):
        corpus = folder.parent.name.partition("-")[0]
        if corpus not in ("genia", "litbank"):
            continue
        nlp, row = spacy.load(folder), {}
        for split, gold in (("dev", False), ("test", False), ("dev", True), ("test", True)):
            path = Path("corpus", corpus, f"{split}.spacy")
            # Gold tokens would give away the mentions for whose sake `convert` split them.
            examples = make_corpus(path, gold_sentences=gold)(nlp)
            f1 = nlp.evaluate(examples)["spans_nested_f"]
            row[f"{split}, {'sentences' if gold else 'raw'}"] = round(100 * f1, 2)
        rows.append({"pipeline": folder.parent.name, **row})
    if not rows:
        fail("No pipeline has been trained. Run train-litbank or train-genia first.")
    show("F1", list(rows[0]), [list(row.values()) for row in rows])
    return rows
