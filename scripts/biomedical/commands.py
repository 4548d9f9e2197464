"""The steps that rebuild `biomedical`, which project.yml runs from the project's folder.

Teachers learn from each corpus the labels that it marks, and fill in the others. The student learns
from the completed corpora and from more text that the teachers have labelled.
"""

import shutil
import subprocess
from pathlib import Path
from typing import Any

import spacy
import srsly
import typer
from spacy.language import Language

from spacy_nested import __version__
from spacy_nested.cli.errors import fail
from spacy_nested.spans.coverage import Coverage
from spacy_nested.training.distillation.passages import Passage

from ..bundled import bundling, packing
from ..bundled.pooling import pool_marks
from ..bundled.sources import ASSETS, PINS, Pin
from ..bundled.vectors import write_vectors
from ..fetch import download
from . import card, scoring, training
from .corpora import CORPORA, PUBTATOR_FILES, Splits, choose_texts, read_splits
from .nesting import Lexicon, fill, invent_qualified, make_lexicon, nest

VECTORS = Path("training", "biomedical-vectors")
STUDENT = Path("training", "bundled-biomedical")
LABELS_FILE = Path("assets", "biomedical-labels.xz")
_TEXTS_RATE = 0.5
_N_VECTORS = 250_000
_N_INVENTED = 250
_LOWEST_LABEL = 0.15
_BIONLP_SETS = ("BioNLP11ID", "BioNLP13CG", "BioNLP13GE", "BioNLP13PC", "Ex-PTM")
# Each folder gets these files of its pin.
_SOURCES = {
    "aioner": (
        Pin("ncbi/AIONER", "b8fa941dc8f49e1c99756832da0c61e9c58dcef8", "data/pubtator"),
        PUBTATOR_FILES,
    ),
    "anatem": (
        Pin(
            "openbiocorpora/anatem",
            "a0209b9d37fb9eb8a2c986f63a5352bd66bc3f2e",
            "original-data/standoff",
        ),
        ["train", "devel", "test"],
    ),
    "oanc": (PINS["oanc"], []),
    "bionlp": (PINS["pubmed"], [f"{name}-IOB" for name in _BIONLP_SETS]),
}

app = typer.Typer()


@app.command()
def fetch() -> None:
    """Fetch the pinned corpora and texts that are not in place."""
    for name, ((repository, commit, path), files) in _SOURCES.items():
        try:
            if not (ASSETS / name).exists():
                wanted = [f"{path}/{file}" for file in files] or [path]
                download(ASSETS / name, f"https://github.com/{repository}", commit, path, wanted)
        except (OSError, subprocess.CalledProcessError):
            fail(f"Cannot fetch {path} of {repository} at {commit}. Copy it to {ASSETS / name}.")


@app.command()
def teach(vectors: str, output: Path, steps: int = 3500, completed: bool = True) -> None:
    """Train a teacher on the corpora. The labels in assets/ complete them, unless told not to."""
    splits = read_splits(ASSETS)
    texts = choose_texts(ASSETS, splits)
    _write_vectors(vectors, splits, texts)
    passages = list_gold(splits, make_lexicon(splits.train))
    passages = complete(splits, texts)[: len(passages)] if completed else passages
    training.train(passages, training.TEACHER, VECTORS, steps, output)


@app.command()
def label(teachers: str) -> None:
    """Replace the labels in assets/ with the mean of TEACHERS, which has commas between them."""
    splits = read_splits(ASSETS)
    texts = [document.passage.text for document in splits.train] + choose_texts(ASSETS, splits)
    settings = {"components.anchor_region.follow_abbreviations": True}
    pipelines = (spacy.load(folder, config=settings) for folder in teachers.split(","))
    found = zip(*(scoring.predict(nlp, texts) for nlp in pipelines), strict=True)
    pooled = (pool_marks(by_teacher, _LOWEST_LABEL) for by_teacher in found)
    packing.pack(list(map(Passage, texts, pooled)), LABELS_FILE)


@app.command()
def train(vectors: str, steps: int = 9000) -> None:
    """Train the student on the corpora and on more text, completed by the labels in assets/."""
    splits = read_splits(ASSETS)
    texts = choose_texts(ASSETS, splits)
    _write_vectors(vectors, splits, texts)
    spacy.util.fix_random_seed(0)
    training.train(complete(splits, texts), training.STUDENT, VECTORS, steps, STUDENT)


@app.command()
def bundle(output: Path) -> None:
    """Write the student to OUTPUT, with a threshold chosen on dev, its scores and its card."""
    if output.exists() and not (output / "meta.json").exists():
        fail(f"{output} holds no pipeline, so it is not replaced. Name another folder.")
    splits, nlp = read_splits(ASSETS), bundling.shrink(STUDENT)
    # Scoring adds words to the vocab, so a copy is scored.
    scored = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    on_dev, on_test = (
        scoring.predict(scored, (document.passage.text for document in part))
        for part in (splits.dev, splits.test)
    )
    threshold = scoring.choose_threshold(splits.dev, on_dev)
    dev = scoring.score(splits.dev, on_dev, threshold)
    test = scoring.score(splits.test, on_test, threshold)
    with_lesions = scoring.score(splits.test, on_test, threshold, lesions_are_anatomy=True)
    _describe(nlp, threshold, test)
    shutil.rmtree(output, ignore_errors=True)
    nlp.to_disk(output)
    nested_share = scoring.measure_nesting(on_test, threshold)
    text = card.write_card(test, with_lesions["AnatEM"][scoring.ALL], nested_share)
    (output / "README.md").write_text(text, encoding="utf-8")
    Path("metrics").mkdir(exist_ok=True)
    for part, scores in (("dev", dev), ("test", test)):
        f1 = {corpus: {x: own[x].fscore for x in own} for corpus, own in scores.items()}
        srsly.write_json(Path("metrics", f"biomedical-{part}.json"), f1)
        typer.echo(f"F1 on {part}: " + ", ".join(f"{x} {100 * f1[x]['all']:.1f}" for x in f1))


def list_gold(splits: Splits, lexicon: Lexicon) -> list[tuple[Passage, float]]:
    """Give the training documents with their inner mentions, each with its corpus's rate."""
    return [(nest(document, lexicon), CORPORA[document.corpus].rate) for document in splits.train]


def complete(splits: Splits, texts: list[str]) -> list[tuple[Passage, float]]:
    lexicon = make_lexicon(splits.train)
    known = list_gold(splits, lexicon)
    known += [(Passage(text, [], Coverage(labels=())), _TEXTS_RATE) for text in texts]
    labelled = packing.unpack(LABELS_FILE, [passage.text for passage, _ in known])
    pairs = zip(known, labelled, strict=True)
    filled = [(fill(passage, found.marks, lexicon), rate) for (passage, rate), found in pairs]
    invented = invent_qualified([passage for passage, _ in filled], _N_INVENTED)
    return filled + [(passage, 1.0) for passage in invented]


def _write_vectors(source: str, splits: Splits, texts: list[str]) -> None:
    if not VECTORS.exists():
        gold = [document.passage.text for document in splits.train]
        write_vectors(source, gold + texts, VECTORS, _N_VECTORS)


def _describe(nlp: Language, threshold: float, test: scoring.Scores) -> None:
    pipe: Any = nlp.get_pipe("anchor_region")
    pipe.cfg["threshold"] = threshold
    main = test["BioRED"][scoring.ALL]
    values = main.precision, main.recall, main.fscore
    nlp.meta.update(
        name="nested_biomedical",
        version=__version__,
        author="The spacy-nested authors",
        license=card.LICENCE,
        description=card.DESCRIPTION,
        sources=card.SOURCES,
        performance={f"spans_nested_{key}": x for key, x in zip("prf", values, strict=True)},
    )
