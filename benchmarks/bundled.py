"""Scores the bundled pipelines, and compares `general` with spaCy's NER on the names in GUM."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language
from spacy.scorer import PRFScore
from spacy.tokens import Doc, Span

import spacy_nested
from scripts.bundled.bundling import read_split, score
from scripts.bundled.recipes import RECIPES
from spacy_nested.pretrained import locate

from .texts import Texts
from .timing import show
from .worker import time_pipe

PEER = "en_core_web_lg"
_TYPES = {
    "PERSON": "person",
    "ORG": "organization",
    **dict.fromkeys(("GPE", "LOC", "FAC"), "place"),
}
_LABELS = ("person", "place", "organization")
# The two corpora disagree on whether a name includes its article and its possessive ending.
_CORE = re.compile(r"(?:the )?(.+?)(?:['\u2019]s?)?", re.IGNORECASE | re.DOTALL)

Name = tuple[int, int, str]


def measure_bundled(texts: Texts) -> dict[str, Any]:
    pipelines = {name: _score_pipeline(name) for name in RECIPES}
    names = {
        "general": _score_names(spacy_nested.load("general"), texts),
        PEER: _score_names(spacy.load(PEER, enable="ner"), texts),
    }
    for title, rows in (("Bundled pipelines", pipelines), ("Names in GUM's test split", names)):
        header = ["pipeline", *rows["general"]]
        show(title, header, [[name, *map(str, row.values())] for name, row in rows.items()])
    return {"pipelines": pipelines, "names": names}


def _score_pipeline(name: str) -> dict[str, Any]:
    nlp, corpus = spacy_nested.load(name), RECIPES[name].corpus
    dev, test = (score(nlp, read_split(nlp, corpus, part)) for part in ("dev", "test"))
    n_bytes = sum(file.stat().st_size for file in Path(locate(name)).rglob("*") if file.is_file())
    return {
        "dev": round(100 * dev["f"], 2),
        "test": round(100 * test["f"], 2),
        "test_interval": [round(100 * bound, 2) for bound in test["interval"]["f"]],
        "threshold": test["threshold"],
        "calibration_error": round(test["calibration"]["error"], 3),
        "kinds": test["kinds"] and round(100 * test["kinds"]["accuracy"], 1),
        "mb": round(n_bytes / 10**6, 1),
    }


def _score_names(nlp: Language, texts: Texts) -> dict[str, Any]:
    seconds = time_pipe(nlp, *texts)
    gold = read_split(nlp, "gum", "test")
    pairs = [(_read_names(doc), _read_names(nlp(doc.text))) for doc in gold]
    figures: dict[str, Any] = {}
    for way in ("exact", "overlap"):
        by_label = {label: _match(pairs, label, exactly=way == "exact") for label in _LABELS}
        by_label["all"] = sum(by_label.values(), PRFScore())
        figures[way] = {label: round(100 * counts.fscore, 1) for label, counts in by_label.items()}
    n_words = sum(len(nlp.make_doc(text)) for text in texts.timed)
    return {**figures, "words_per_second": round(n_words / seconds)}


def _read_names(doc: Doc) -> list[Name]:
    spans: Iterable[Span] = doc.ents
    if "nested" in doc.spans:
        spans = spacy_nested.select(doc.spans["nested"], kinds=["name"])
    cores = ((span, _CORE.fullmatch(span.text)) for span in spans)
    return [
        (s.start_char + core.start(1), s.start_char + core.end(1), _TYPES.get(s.label_, s.label_))
        for s, core in cores
        if core
    ]


def _match(
    pairs: Sequence[tuple[list[Name], list[Name]]], label: str, *, exactly: bool
) -> PRFScore:
    """Pair each gold name with at most one prediction, taking the closest pairs first."""
    counts = PRFScore()
    for pair in pairs:
        gold, found = ({name for name in names if name[2] == label} for names in pair)
        options = [
            (abs(g[0] - f[0]) + abs(g[1] - f[1]), g, f)
            for g in gold
            for f in found
            if g == f or (not exactly and g[0] < f[1] and f[0] < g[1])
        ]
        for _, wanted, given in sorted(options):
            if wanted in gold and given in found:
                gold.remove(wanted)
                found.remove(given)
                counts.tp += 1
        counts.fn += len(gold)
        counts.fp += len(found)
    return counts
