"""`nested train`, from an export in an empty folder to a pipeline and its report."""

import signal
from itertools import count
from pathlib import Path

import pytest
import spacy
import srsly
import torch
from filelock import FileLock
from spacy.cli.train import train as spacy_train
from spacy.util import load_config, registry

from spacy_nested.training import loop as steps
from spacy_nested.training.data import hold_out
from spacy_nested.training.folder import read_progress
from spacy_nested.training.presets import make_config, override, plan_steps
from spacy_nested.training.progress import Progress
from spacy_nested.training.runner import run_config

from ..helpers import SENTENCES, gold_doc, make_examples, mentions, read_corpus, run_python
from .conftest import write_jsonl

SHORT = ("--training.max_steps", 3)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("[!.]*") if path.is_file()}


@pytest.mark.slow
def test_three_documents_become_a_pipeline_with_no_option(nested, export):
    result = nested("train", export, "-o", "run")
    assert "Step 40 of 200" in result.stdout and " left" in result.stdout
    doc = spacy.load("run/model-best")("We met the mayor of Oslo.")
    assert mentions(doc) == [("the mayor of Oslo", "PER"), ("Oslo", "GPE")]
    parts = [read_corpus(f"run/data/{part}.spacy") for part in ("train", "dev")]
    assert all(parts) and sum(len(doc.spans["nested"]) for docs in parts for doc in docs) == 12
    assert srsly.read_json("run/report.json")["n_documents"] == 1
    assert "By label" in Path("run/report.html").read_text(encoding="utf-8")
    spacy_train("run/config.cfg", "again", overrides={"training.max_steps": 1})
    assert spacy.load("again/model-last").get_pipe("anchor_region").labels == ("GPE", "PER")


@pytest.mark.slow
def test_the_threshold_is_chosen_on_dev_and_saved(nested, export):
    write_jsonl("dev.jsonl", [f"So [PER Anna] left [GPE Oslo] at {i}." for i in range(30)])
    options = ["--training.max_steps", 40, "--components.anchor_region.threshold", 0.999]
    nested("train", export, "--dev", "dev.jsonl", "-o", "run", *options)
    report, nlp = srsly.read_json("run/report.json"), spacy.load("run/model-best")
    assert nlp.get_pipe("anchor_region").cfg["threshold"] == report["threshold"] < 0.999
    assert report["f"] == pytest.approx(report["best"]["f"]) and report["f"] > 0
    assert nlp.meta["performance"]["spans_nested_f"] == pytest.approx(report["f"])


def test_a_run_shorter_than_its_evaluation_interval_keeps_its_last_step(nested, export):
    nested("train", export, "-o", "run", *SHORT, "--training.eval_frequency=500")
    assert read_progress(Path("run/model-best"))["step"] == 3


def test_an_existing_run_is_never_changed(nested, export):
    nested("train", export, "-o", "run", *SHORT)
    before = contents("run")
    other = write_jsonl("other.jsonl", SENTENCES[:3])
    for arguments, message in (
        ([export, *SHORT], "already holds a run"),
        ([export, *SHORT, "--resume"], "already finished"),
        ([export, *SHORT, "--resume", "--training.dropout", 0.1], "training.dropout = 0.4"),
        ([other, *SHORT, "--resume"], "other data"),
    ):
        assert message in nested("train", "-o", "run", *arguments).output
    with FileLock("run/.lock"):
        assert "Another process" in nested("train", export, "-o", "run", "--resume").stderr
    assert contents("run") == before

    Path("mine").mkdir()
    Path("mine/config.cfg").write_text("mine")
    assert "would replace" in nested("train", export, "-o", "mine", "--resume").stderr
    assert Path("mine/config.cfg").read_text() == "mine"


# The process dies in the middle of replacing a checkpoint, when neither copy has its proper name.
KILLED = """
import os, pathlib, signal, sys
from spacy_nested.cli import app
rename = pathlib.Path.rename
def rename_and_die(path, target):
    rename(path, target)
    if path.name == "model-last":
        os.kill(os.getpid(), signal.SIGKILL)
pathlib.Path.rename = rename_and_die
app(sys.argv[1:])
"""


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_a_killed_run_resumes(nested, export):
    command = [
        "train",
        export,
        "-o",
        "run",
        "--training.max_steps=9",
        "--training.eval_frequency=3",
    ]
    assert run_python("-c", KILLED, *command, check=False).returncode == -signal.SIGKILL
    assert "Continue it with --resume" in nested(*command).stderr
    output = nested(*command, "--resume").stdout
    assert "Resuming after step 3" in output and "Step 3 of" not in output
    assert read_progress(Path("run/model-last"))["step"] == 9 and Path("run/report.json").exists()


def test_a_streamed_run_resumes_with_its_next_batch_and_rate(tagged_corpus, tmp_path, monkeypatch):
    seen, stop_at = [], [4]

    @registry.readers("tests.Endless.v1")
    def make_reader():
        return lambda nlp: (make_examples(nlp, [f"[A Room {i}] is free"])[0] for i in count())

    def update(nlp, examples, **options):
        if len(seen) in stop_at:
            raise KeyboardInterrupt
        seen.append(examples[0].text)
        return spacy_update(nlp, examples, **options)

    def finish_update(pipe, optimizer):
        rates.append(optimizer.learn_rate)

    rates, spacy_update = [], spacy.Language.update
    monkeypatch.setattr(spacy.Language, "update", update)
    monkeypatch.setattr("spacy_nested.component.pipe.NestedMentions.finish_update", finish_update)
    monkeypatch.setattr(steps, "SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(steps, "_SHARE_FOR_SAVING", float("inf"))
    settings = {"paths.dev": tagged_corpus, "training.max_epochs": -1, "training.max_steps": 6}
    config = override(make_config(), {**settings, "training.batcher.size": 4})
    config["corpora"]["train"] = {"@readers": "tests.Endless.v1"}

    def prepare(nlp):
        nlp.get_pipe("anchor_region").add_label("B")

    with pytest.raises(KeyboardInterrupt):
        run_config(config, tmp_path, prepare=prepare)
    stop_at.clear()
    best = run_config(config, tmp_path, resume=True)
    assert seen == [f"Room {i} is free" for i in range(6)]
    assert rates == pytest.approx([0.006 * i / 100 for i in range(6)])
    assert spacy.load(best).get_pipe("anchor_region").labels == ("A", "B")


@pytest.mark.parametrize("algorithm", ["anchor_region", "nested_transition"])
def test_divergence_gets_a_message(nested, export, algorithm):
    options = ["--algorithm", algorithm, "--training.optimizer.learn_rate", 1e30]
    result = nested("train", export, "-o", "run", *options)
    assert result.exit_code == 1 and "Training has diverged" in result.stderr


def test_lack_of_memory_gets_a_message_and_leaves_the_folder_usable(nested, export, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(
            spacy.Language, "update", lambda *_, **__: torch.empty(2**60, dtype=torch.int8)
        )
        assert "ran out of memory" in nested("train", export, "-o", "run").stderr
    assert nested("train", export, "-o", "run", *SHORT).exit_code == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--preset quick", "the presets are fast"),
        ("--lang klingon", "klingon"),
        ("--steps 5", "no option --steps"),
        ("--trainig.max_steps 5", "trainig"),
        ("--training.max_steps many", "'many' is not"),
        ("--training.max_step 5", "max_step"),
        ("--vectors absent", "spacy download absent"),
        ("--from fiction --preset fast", "Leave out --preset"),
        ("--from absent", "Cannot load"),
        ("--annotated-labels per", "GPE,PER"),
        (". ", "lies in the data"),
    ],
)
def test_bad_options_are_named(nested, export, options, message):
    result = nested("train", export, "-o", "run", *options.split())
    assert result.exit_code == 1 and message in result.stderr


def test_another_language_tokenizer_and_key(nested, export):
    options = ["--lang", "xx", "--tokenizer", "spacy_nested.FineTokenizer.v1"]
    nested("train", export, "-o", "run", *SHORT, *options, "--components.anchor_region.spans_key=x")
    nlp = spacy.load("run/model-best")
    assert nlp.lang == "xx" and len(nlp("a/b")) == 3 and "x" in nlp("a").spans
    assert load_config("run/model-best/config.cfg")["training"]["score_weights"]["spans_x_f"] > 0


def test_undeclared_partial_annotation_gets_a_warning(nested, export):
    write_jsonl(export, [f"[PER Anna] saw {i}. " * 15 + "Anna saw it. " * 30 for i in range(3)])
    assert "partly annotated" in nested("train", export, "-o", "run", *SHORT).stderr


@pytest.mark.parametrize("n_docs", [2, 3, 12, 40])
def test_holding_out_loses_nothing_and_keeps_each_label_in_train(n_docs):
    nlp = spacy.blank("xx")
    markups = [f"[A Room {i}] is free. So is [{'AB'[i == 0]} Hall {i}]." for i in range(n_docs)]
    docs = [gold_doc(nlp, markup) for markup in [*markups, markups[1]]]
    train, dev = hold_out(docs, "nested")
    found = [[mention for doc in part for mention in mentions(doc)] for part in (train, dev)]
    assert sorted(found[0] + found[1]) == sorted(m for doc in docs for m in mentions(doc))
    assert found[1] and not set(found[0]) & set(found[1]) and ("Hall 0", "B") in found[0]


def test_one_sentence_is_too_little_to_hold_out():
    with pytest.raises(ValueError, match="--dev"):
        hold_out([gold_doc(spacy.blank("xx"), "[A a] b")], "nested")


def test_steps_follow_the_size_of_the_data():
    sizes = (10, 20_000, 170_000, 2_000_000)
    plans = [plan_steps(make_config(), "fast", size) for size in sizes]
    assert [plan["training.max_steps"] for plan in plans] == [200, 1200, 4500, 19_700]
    assert not any(plan["training.max_steps"] % plan["training.eval_frequency"] for plan in plans)


def test_the_time_left_follows_from_the_steps_so_far(monkeypatch):
    lines, clock = [], iter([0, 50, 60, 90])
    monkeypatch.setattr(
        "spacy_nested.training.progress.time", type("T", (), {"monotonic": clock.__next__})
    )
    progress = Progress(lines.append, max_steps=103)
    for step, score in ((101, None), (102, 0.5), (103, None)):
        progress.record(step, 2.0, score)
    assert lines == [
        "Step 102 of 103, loss 2.0, dev F1 50.0, about 10 s left",
        "Step 103 of 103, loss 2.0",
    ]
