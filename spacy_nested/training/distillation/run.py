"""Distills a teacher into a student, which is the work of `nested distill`."""

import gc
import time
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import srsly
from spacy.language import Language
from spacy.tokens import Doc, DocBin

from ...analysis.evaluation import evaluate_pipeline
from ...io.corpus_reader import make_example as make_gold_example
from ...model.kernels.backend import prefer_kernels
from ...pretrained.loading import load_pipeline
from ..data import copy_annotated, write_docs
from ..progress import Log
from ..run import RunFolder
from .passages import SPANS_KEY, Passage, read_passages
from .student import configure_student, train_student
from .teacher import Teacher, label_texts

# Without gold data to score on, this share of the passages is held out, up to this many.
_DEV_SHARE, _MOST_DEV_PASSAGES = 0.1, 200


def distill(
    teacher_name: str,
    texts: Iterable[str],
    output: Path,
    *,
    gold: Sequence[Doc] = (),
    dev: Sequence[Doc] = (),
    algorithm: str = "anchor_region",
    vectors: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    resume: bool = False,
    gpu_id: int = -1,
    log: Log = print,
) -> dict[str, dict[str, float]]:
    """Label the texts, train a student in `output`, and return its figures and the teacher's."""
    folder, overrides = RunFolder(output), dict(overrides or {})
    labels, gold_path, dev_path = (
        folder.data / n for n in ("labels.jsonl", "gold.spacy", "dev.spacy")
    )
    with folder.claim({}, resume=resume):
        if labels.exists() and not resume:
            raise ValueError(
                f"{output} already holds a teacher's labels. Continue with --resume, or choose "
                "another folder with -o."
            )
        folder.data.mkdir(exist_ok=True)
        nlp = load_pipeline(teacher_name)
        teacher = Teacher(nlp)
        _require_same_teacher(folder, teacher_name)
        label_texts(teacher, texts, labels, log)
        _check_labels(labels, gold)
        overrides.setdefault("corpora.train.threshold", teacher.threshold)
        if not dev:
            dev = _hold_out(nlp, labels, teacher.threshold)
            overrides["corpora.train.n_held_out"] = len(dev)
            log(f"Passages held out as dev, with the teacher's labels as gold: {len(dev):,}")
        write_docs(copy_annotated(dev, SPANS_KEY, SPANS_KEY), dev_path)
        if gold:
            write_docs(copy_annotated(gold, SPANS_KEY, SPANS_KEY), gold_path)
        config = configure_student(
            labels,
            dev=dev_path,
            gold=gold_path if gold else None,
            algorithm=algorithm,
            nlp_settings=nlp.config["nlp"],
            vectors=vectors,
            overrides=overrides,
        )
        credit = {key: nlp.meta[key] for key in ("license", "sources") if nlp.meta.get(key)}
        del nlp, teacher
        best = train_student(config, output, meta=credit, resume=resume, gpu_id=gpu_id, log=log)
        names = {"teacher": teacher_name, "student": str(best)}
        figures = {role: _measure(load_pipeline(name), dev_path) for role, name in names.items()}
        srsly.write_json(output / "comparison.json", figures)
    return figures


def _require_same_teacher(folder: RunFolder, name: str) -> None:
    note = folder.data / "teacher.txt"
    has_labels = (folder.data / "labels.jsonl").exists()
    if has_labels and note.exists() and (earlier := note.read_text(encoding="utf-8")) != name:
        raise ValueError(
            f"The run in {folder.path} began with the teacher {earlier}. Resume with that one, or "
            "start in another folder."
        )
    note.write_text(name, encoding="utf-8")


def _check_labels(labels: Path, gold: Sequence[Doc]) -> None:
    taught = {mark.label for passage in read_passages(labels) for mark in passage.marks}
    if not taught:
        raise ValueError(
            "The teacher found no mention in the texts. Give a pipeline that writes doc.spans or "
            "doc.ents, and texts of the kind that it was trained on."
        )
    known = {span.label_ for doc in gold for span in doc.spans.get(SPANS_KEY, ())}
    if known and not known & taught:
        raise ValueError(
            f"The teacher's labels are {sorted(taught)}, and the gold data's are {sorted(known)}. "
            "Rename the gold's with `spacy nested convert --labels`, or leave out --gold."
        )


def _hold_out(nlp: Language, labels: Path, threshold: float) -> list[Doc]:
    """Make dev Docs of the first passages, with the mentions that the teacher would output."""
    n_passages = sum(1 for _ in read_passages(labels))
    if n_passages < 2:
        raise ValueError("There is too little text to hold any out. Give more, or name --dev.")
    n_held_out = min(max(round(_DEV_SHARE * n_passages), 1), _MOST_DEV_PASSAGES)
    docs = []
    for text, marks, coverage in islice(read_passages(labels), n_held_out):
        sure = [m._replace(score=None) for m in marks if m.score is None or m.score >= threshold]
        docs.append(Passage(text, sure, coverage).to_doc(nlp))
    return docs


def _measure(nlp: Language, dev_path: Path) -> dict[str, float]:
    """Score a pipeline on dev, and time it on the same texts."""
    docs = list(DocBin().from_disk(dev_path).get_docs(nlp.vocab))
    texts = [doc.text for doc in docs]
    nlp.max_length = max(nlp.max_length, *map(len, texts))
    prefer_kernels()
    nlp(texts[0][:200])
    gc.collect()
    start = time.perf_counter()
    n_words = sum(map(len, nlp.pipe(texts)))
    seconds = time.perf_counter() - start
    report = evaluate_pipeline(nlp, [make_gold_example(nlp, doc, as_given=False) for doc in docs])
    return {**{key: report[key] for key in "prf"}, "words_per_second": n_words / seconds}
