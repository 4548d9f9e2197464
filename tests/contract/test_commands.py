"""spaCy's own commands, on a config that `spacy init config` wrote."""

import json

import pytest
import spacy
from spacy.cli.evaluate import evaluate
from spacy.cli.find_threshold import find_threshold
from spacy.cli.init_config import init_config
from spacy.cli.train import train

from ..helpers import (
    GOLD,
    SENTENCES,
    TEXTS,
    gold_doc,
    offsets,
    run_python,
    weights,
    write_corpus,
)


@pytest.fixture
def corpus(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    docs = [nlp(gold_doc(nlp, markup)) for markup in SENTENCES]
    return str(write_corpus(tmp_path / "gold.spacy", docs))


def run_training(config, corpus, folder, **overrides):
    config.to_disk(folder / "config.cfg")
    paths = {"paths.train": corpus, "paths.dev": corpus, "training.max_steps": 3}
    train(folder / "config.cfg", folder / "out", overrides={**paths, **overrides})
    return spacy.load(folder / "out" / "model-last")


def test_init_config_then_train_needs_no_edit_and_no_import(factory, corpus, tmp_path):
    run_python("-m", "spacy", "init", "config", "config.cfg", "-p", factory, cwd=tmp_path)
    options = ["--paths.train", corpus, "--paths.dev", corpus, "--training.max_steps", 150]
    options += ["--training.eval_frequency", 50]
    run_python("-m", "spacy", "train", "config.cfg", "-o", "out", *options, cwd=tmp_path)
    best = tmp_path / "out" / "model-best"
    assert json.loads((best / "meta.json").read_text())["performance"]["spans_nested_f"] > 0.9


def test_the_stock_readers_loss_of_spans_is_explained(factory, corpus, tmp_path):
    with pytest.raises(ValueError, match=r"gold_preproc.*spacy_nested\.Corpus\.v1"):
        config = init_config(pipeline=[factory])
        run_training(config, corpus, tmp_path, **{"corpora.train.gold_preproc": True})


@pytest.mark.parametrize("frozen", [True, False])
def test_a_sourced_component_is_frozen_or_resumed(factory, trained, corpus, tmp_path, frozen):
    trained.to_disk(tmp_path / "source")
    config = init_config(pipeline=[factory])
    config["nlp"]["pipeline"] = [factory, "new"]
    config["components"] = {
        factory: {"source": str(tmp_path / "source")},
        "new": {"factory": factory, "spans_key": "nested"},
    }
    config["training"]["frozen_components"] = [factory] if frozen else []
    nlp = run_training(config, corpus, tmp_path)
    assert (weights(nlp, factory) == weights(trained, factory)) == frozen
    nlp.disable_pipe("new")
    assert [offsets(doc) for doc in nlp.pipe(TEXTS)] == GOLD


def test_evaluate_and_find_threshold(factory, trained, corpus, tmp_path):
    trained.to_disk(tmp_path / "model")
    model = str(tmp_path / "model")
    assert evaluate(model, corpus, spans_key="nested")["spans_nested_f"] == 1.0
    _, best, scores = find_threshold(
        model, corpus, factory, "threshold", "spans_nested_f", n_trials=3, silent=True
    )
    assert (best, scores[1.0]) == (1.0, 0.0)
