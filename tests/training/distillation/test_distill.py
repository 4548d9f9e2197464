"""`nested distill`, and the teacher that it runs."""

from pathlib import Path

import pytest
import spacy
import srsly
import torch

import spacy_nested
from spacy_nested.training.distillation import teacher
from spacy_nested.training.distillation.teacher import Teacher
from spacy_nested.training.presets import make_config, override

from ...helpers import ROOT, make_examples, mentions

SAMPLE = ROOT / "assets" / "sample.jsonl"
TEXTS = [record["text"] for record in srsly.read_jsonl(SAMPLE)]
SHORT = ("--training.max_steps", 2)


@pytest.fixture(autouse=True)
def texts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    srsly.write_jsonl("texts.jsonl", [{"text": text} for text in TEXTS])


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["anchor_region", "nested_transition"])
def test_the_student_learns_the_teachers_mentions_kinds_and_credit(nested, algorithm):
    options = [
        "--algorithm",
        algorithm,
        "--training.max_steps",
        150,
        "--training.batcher.size",
        300,
    ]
    result = nested("distill", "general", "texts.jsonl", "-o", "run", *options)
    assert "words a second" in result.stdout
    figures = srsly.read_json("run/comparison.json")
    assert figures["teacher"]["f"] > 0.99 and figures["student"]["f"] > 0.4
    student, teacher = spacy.load("run/model-best"), spacy_nested.load("general")
    assert student.pipe_names == [algorithm]
    assert "name" in student(TEXTS[-1]).spans["nested"].attrs["kinds"]
    assert student.meta["license"] == teacher.meta["license"]


@pytest.mark.slow
def test_a_run_that_was_killed_in_labelling_resumes(nested):
    gold = ("--gold", SAMPLE, "--dev", SAMPLE)
    assert nested("distill", "fiction", "texts.jsonl", "-o", "whole", *gold, *SHORT).exit_code == 0
    whole = Path("whole/data/labels.jsonl").read_bytes()
    (labels := Path("run/data/labels.jsonl")).parent.mkdir(parents=True)
    labels.write_bytes(whole[: len(whole) // 2])
    Path("run/.nested-run").touch()
    command = ("distill", "fiction", "texts.jsonl", "-o", "run", *gold, *SHORT)
    assert "--resume" in nested(*command).stderr
    assert "labelled before" in nested(*command, "--resume").stdout
    assert labels.read_bytes().count(b"\n") == len(TEXTS) and Path("run/model-best").exists()

    srsly.write_jsonl("texts.jsonl", [{"text": "Another text."}])
    assert "other texts" in nested(*command, "--resume").stderr


def test_a_teacher_may_be_any_pipeline_that_writes_entities(nested):
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "CITY", "pattern": "Oslo"}])
    (passage,) = Teacher(nlp).label(["We left Oslo."])
    assert [mark.key for mark in passage.marks] == [(8, 12, "CITY")]
    nlp.to_disk("rules")
    Path("other.txt").write_text("Nothing is here.")
    assert "found no mention" in nested("distill", "rules", "other.txt", "-o", "run").stderr


def test_the_teacher_also_records_its_doubtful_mentions():
    teacher, plain = Teacher(spacy_nested.load("general")), spacy_nested.load("general")
    doubtful = []
    for passage in teacher.label(TEXTS[:20]):
        sure = [m for m in passage.marks if m.score >= teacher.threshold]
        assert [(passage.text[m.start : m.end], m.label) for m in sure] == mentions(
            plain(passage.text)
        )
        doubtful += set(passage.marks) - set(sure)
    assert doubtful


@pytest.mark.slow
@pytest.mark.parametrize("numbers", ["bfloat16", "float32"])
def test_a_transformer_reads_each_token_once_in_the_cpus_numbers(tiny_bert, monkeypatch, numbers):
    monkeypatch.setattr(teacher, "has_bfloat16", lambda: numbers == "bfloat16")
    name = {"components.transformer.model.name": tiny_bert}
    config = override(make_config("anchor_region", "transformer"), name)
    nlp = spacy.util.load_model_from_config(config, auto_fill=True)
    nlp.initialize(lambda: make_examples(nlp))
    short = "We met the mayor."
    before = nlp(short)._.trf_data.tensors[0]
    Teacher(nlp)
    encoder = nlp.get_pipe("transformer").model.transformer
    assert (encoder.dtype == torch.bfloat16) == (numbers == "bfloat16")
    assert nlp(short)._.trf_data.tensors[0] == pytest.approx(before, abs=0.1)
    assert set(nlp("a " * 450)._.trf_data.align.lengths) == {1}
