"""`nested distill`, and the teacher that it runs."""

import sys
from pathlib import Path

import pytest
import spacy
import srsly
import torch
from spacy.tokens import DocBin

import spacy_nested
from spacy_nested.training.distillation import distill, run, teacher
from spacy_nested.training.distillation.passages import read_passages
from spacy_nested.training.distillation.teacher import Teacher, speed_up
from spacy_nested.training.presets import make_config, override

from ...helpers import ROOT, gold_doc, make_examples, mentions
from ...kills import after_each_kill, read_state

SAMPLE = ROOT / "assets" / "sample.jsonl"
TEXTS = [record["text"] for record in srsly.read_jsonl(SAMPLE)]


@pytest.fixture(autouse=True)
def texts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    srsly.write_jsonl("texts.jsonl", [{"text": text} for text in TEXTS])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("algorithm", "n_steps"), [("anchor_region", 10), ("nested_transition", 150)]
)
def test_the_student_learns_the_teachers_mentions_kinds_and_credit(nested, algorithm, n_steps):
    """`anchor_region` starts from `general`, and needs few steps."""
    options = ["--algorithm", algorithm, "--training.max_steps", n_steps]
    options += ["--training.batcher.size", 300]
    result = nested("distill", "general", "texts.jsonl", "-o", "run", *options)
    assert "words a second" in result.stdout
    figures = srsly.read_json("run/comparison.json")
    assert figures["teacher"]["f"] > 0.99 and figures["student"]["f"] > 0.4
    student, teacher = spacy.load("run/model-best"), spacy_nested.load("general")
    assert student.pipe_names == [algorithm]
    assert "name" in student(TEXTS[-1]).spans["nested"].attrs["kinds"]
    assert student.meta["license"] == teacher.meta["license"]


@pytest.fixture
def small():
    """The command of a quick run, with a teacher of rules and a few texts."""
    make_rules().to_disk("rules")
    srsly.write_jsonl("texts.jsonl", [{"text": f"We left Oslo on day {i}."} for i in range(6)])
    for name, text in [("gold", "Oslo is cold."), ("dev", "Oslo is dark."), ("other", "Oslo won.")]:
        spans = [{"start": 0, "end": 4, "label": "CITY"}]
        srsly.write_jsonl(f"{name}.jsonl", [{"text": text, "spans": spans}])
    data = ("texts.jsonl", "--gold", "gold.jsonl", "--dev", "dev.jsonl")
    model = ("--components.anchor_region.model.encoder.width", 8, "--training.batcher.size", 20)
    return ("distill", "rules", *data, "-o", "run", *model, "--training.max_steps", 1)


def make_rules(city="Oslo"):
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "CITY", "pattern": city}])
    return nlp


@pytest.mark.slow
def test_a_run_resumes_after_a_kill_at_any_write(nested, small, monkeypatch):
    monkeypatch.setattr(teacher, "_PASSAGES_AT_A_TIME", 4)
    # Loading the teacher and timing the two pipelines would take most of each run's time.
    rules = spacy.load("rules")
    monkeypatch.setattr(run, "load_pipeline", lambda *_, **__: rules)
    monkeypatch.setattr(sys.modules["spacy_nested.cli.distill"], "load_pipeline", run.load_pipeline)
    monkeypatch.setattr(run, "measure", lambda *_: dict.fromkeys([*"prf", "words_per_second"], 0))
    whole = {}

    def run_whole():
        assert nested(*small).exit_code == 0
        whole.update(read_state("run"))

    for paths in after_each_kill(run_whole, "run"):
        assert nested(*small, "--resume").exit_code == 0, paths
        state, labels = read_state("run"), Path("data/labels.jsonl")
        assert state.keys() == whole.keys() and state[labels] == whole[labels], paths


@pytest.mark.slow
def test_a_refused_resume_changes_nothing(nested, small):
    nested(*small)
    before = read_state("run")
    assert "--resume" in nested(*small).stderr
    for old, new, message in [
        ("texts.jsonl", "other.jsonl", "other texts"),
        ("gold.jsonl", "other.jsonl", "other gold data"),
        ("dev.jsonl", "other.jsonl", "other dev data"),
        (1, 2, "training.max_steps = 1"),
    ]:
        assert message in nested(*(new if x == old else x for x in small), "--resume").stderr
    make_rules("Lima").to_disk("rules")
    assert "in its teacher" in nested(*small, "--resume").stderr
    assert read_state("run") == before


@pytest.mark.slow
@pytest.mark.parametrize("source", ["scratch", "general"])
def test_a_student_learns_no_dev_text_and_keeps_no_word_or_path(source, tmp_path):
    nlp, output = make_rules(), tmp_path / "$private"
    dev = gold_doc(nlp, "We met in [CITY Oslo] on a cold day and left for home soon after")
    gold = gold_doc(nlp, "Quillfeather is in [CITY Oslo]")
    texts = [f"Then, {dev.text.upper()}.", "Write to Okonedo in Oslo.", gold.text]
    short = {"training.max_steps": 1, "training.batcher.size": 20}
    distill(nlp, texts, output, source=source, gold=[gold, dev], dev=[dev], overrides=short)
    assert [passage.text for passage in read_passages(output / "data/labels.jsonl")] == [texts[1]]
    assert len(DocBin().from_disk(output / "data/gold.spacy")) == 1
    saved = b"".join(filter(None, read_state(output / "model-best").values())).lower()
    assert not any(word in saved for word in (b"quillfeather", b"okonedo", b"$private"))
    student = spacy.load(output / "model-best")
    assert student.get_pipe("anchor_region").labels == ("CITY",)
    assert ("BY-SA" in student.meta["license"]) == (source == "general")


def test_a_teacher_may_be_any_pipeline_that_writes_entities(nested):
    nlp = make_rules()
    (passage,) = Teacher(nlp).label(["We left Oslo."])
    assert [mark.key for mark in passage.marks] == [(8, 12, "CITY")]
    nlp.to_disk("rules")
    Path("other.txt").write_text("Nothing is here. " * 99)
    assert "found no mention" in nested("distill", "rules", "other.txt", "-o", "run").stderr


def test_the_teacher_also_records_doubtful_mentions_and_leaves_the_pipeline_as_it_is():
    plain = spacy_nested.load("general")
    teacher, doubtful = Teacher(plain), []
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
    speed_up(nlp)
    encoder = nlp.get_pipe("transformer").model.transformer
    assert (encoder.dtype == torch.bfloat16) == (numbers == "bfloat16")
    assert nlp(short)._.trf_data.tensors[0] == pytest.approx(before, abs=0.1)
    assert set(nlp("a " * 450)._.trf_data.align.lengths) == {1}
