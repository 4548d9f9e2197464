"""The components on a second device: a real GPU where there is one, and a simulated one."""

import contextlib

import numpy
import pytest
import spacy
import torch
from thinc.api import Adam, CupyOps, require_cpu, require_gpu
from thinc.compat import has_cupy_gpu, has_torch_cuda_gpu

from benchmarks import gpu
from spacy_nested.component import devices
from spacy_nested.component.pipe import list_factories

from ..helpers import (
    GOLD,
    ROOT,
    SENTENCES,
    TEXTS,
    blank,
    gold_doc,
    initialized,
    learn,
    network,
    offsets,
    run_python,
    write_corpus,
)
from .device import DEVICE, WAITS, second_device

needs_gpu = pytest.mark.skipif(
    not (has_cupy_gpu and has_torch_cuda_gpu), reason="needs a GPU and CuPy"
)
each_factory = pytest.mark.parametrize("factory", list_factories())


@contextlib.contextmanager
def on(device):
    require_gpu() if device == "cuda" else require_cpu()
    try:
        yield
    finally:
        require_cpu()


def run(nlp):
    docs = list(nlp.pipe(TEXTS))
    scores = numpy.concatenate([doc.spans["nested"].attrs["scores"] for doc in docs])
    return [offsets(doc) for doc in docs], scores


@needs_gpu
@pytest.mark.parametrize(("first", "second"), [("cuda", "cpu"), ("cpu", "cuda")])
@each_factory
def test_a_model_trained_on_one_device_gives_the_same_on_the_other(factory, first, second):
    with on(first):
        nlp, examples = initialized(factory)
        learn(nlp, examples, sgd=Adam(0.005))
        assert next(network(nlp, factory).parameters()).device.type == first
        data, (spans, scores) = nlp.to_bytes(), run(nlp)
    with on(second):
        moved = blank(factory).from_bytes(data)
        assert next(network(moved, factory).parameters()).device.type == second
        moved_spans, moved_scores = run(moved)
    assert moved_spans == spans == GOLD
    numpy.testing.assert_allclose(moved_scores, scores, atol=5e-3)


@needs_gpu
@pytest.mark.parametrize("preset", ["fast", "accurate", "paper", "transformer", "teacher"])
@each_factory
def test_each_preset_trains_on_the_gpu(factory, preset, tmp_path, request):
    nlp = spacy.blank("en")
    docs = [gold_doc(nlp, markup) for markup in SENTENCES]
    for doc in docs:
        for token in doc:
            token.tag_, token.is_sent_start = token.shape_, token.i == 0
            nlp.vocab.set_vector(token.text, numpy.random.rand(8).astype("float32"))
    nlp.to_disk(tmp_path / "vectors")
    corpus = write_corpus(tmp_path / "corpus.spacy", docs)
    options = [f"--paths.train={corpus}", f"--paths.dev={corpus}", "--training.max_steps=4"]
    if preset in ("transformer", "teacher"):
        model = "--components.transformer.model"
        options += [f"{model}.name={request.getfixturevalue('tiny_bert')}"]
        options += [f"{model}.mixed_precision=true"]
    else:
        options += [f"--paths.vectors={tmp_path / 'vectors'}"]
    config = ROOT / "configs" / factory / f"{preset}.cfg"
    result = run_python("-m", "spacy", "train", config, "-o", tmp_path, "--gpu-id=0", *options)
    assert "Using GPU" in result.stdout
    weights = network(spacy.load(tmp_path / "model-last"), factory).parameters()
    assert all(weight.isfinite().all() for weight in weights)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*to a meta parameter")
@each_factory
def test_training_averaging_saving_and_loading_on_a_simulated_device(factory):
    def train():
        nlp, examples = initialized(factory, SENTENCES[:1], threshold=0.0)
        optimizer, history = Adam(0.02, use_averages=True), []
        for _ in range(6):
            nlp.update(examples, sgd=optimizer, drop=0.1)
            history.append(first_weights(nlp))
        with nlp.use_params(optimizer.averages):
            return nlp.to_bytes(), history

    def first_weights(nlp):
        return next(network(nlp, factory).decoder.parameters()).detach().cpu().clone()

    with second_device():
        data, history = train()
        loaded = blank(factory, threshold=0.0).from_bytes(data)
        assert {weights.device for weights in network(loaded, factory).parameters()} == {DEVICE}
        spans, scores = run(loaded)
        with pytest.raises(RuntimeError, match="two devices"):
            torch.ones(2, device=DEVICE) + torch.ones(2)

    on_cpu = blank(factory, threshold=0.0).from_bytes(data)
    average = history[0]
    for step, weights in enumerate(history, start=1):
        average = average.lerp(weights, 9 / (10 + step))
    torch.testing.assert_close(first_weights(on_cpu), average)
    assert not torch.equal(average, history[0])
    assert run(on_cpu)[0] == spans and any(spans)
    numpy.testing.assert_allclose(run(on_cpu)[1], scores, atol=1e-3)


@pytest.mark.filterwarnings("ignore:.*to a meta parameter")
@each_factory
def test_the_device_is_waited_for_a_few_times_in_each_batch_and_step(factory):
    def count(run, *arguments):
        WAITS.clear()
        run(*arguments)
        return WAITS.total()

    def read(n_sentences):
        return list(nlp.pipe([TEXTS[0]] * n_sentences))

    with second_device():
        nlp, examples = initialized(factory, SENTENCES[:1], threshold=0.0)
        nlp.update(examples, sgd=False)
        steps, module = [], network(nlp, factory).decoder
        # The parser's classifier runs once in each step of its search.
        if parser := getattr(module, "parser", None):
            parser.classifier.register_forward_hook(lambda *_: steps.append(1))
        one = count(read, 1)
        assert 2 * len(steps) < one <= 30 + 2 * len(steps), WAITS
        assert count(read, 12) == one
        assert 0 < count(nlp.update, examples * 12) <= 50, WAITS


@each_factory
def test_a_cpu_build_of_torch_beside_cupy_gets_a_message(factory, monkeypatch, tmp_path):
    initialized(factory)[0].to_disk(tmp_path)
    monkeypatch.setattr(devices, "get_current_ops", lambda: CupyOps.__new__(CupyOps))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(spacy, "require_gpu", lambda _: True)
    for use in (lambda: devices.use_gpu(0), lambda: spacy.load(tmp_path)):
        with pytest.raises(ValueError, match=r"Install a CUDA build of torch.*use the CPU\.$"):
            use()


def test_the_simulated_device_can_be_indexed_with_a_list():
    with second_device():
        values = torch.arange(6).view(3, 2).to(DEVICE)
        assert values[[2, 0]].tolist() == [[4, 5], [0, 1]]
        assert values[:, [True, False]].tolist() == [[0], [2], [4]]
        values[[0, 1], [1, 0]] = values[2].clone()
        assert values.tolist() == [[0, 4], [5, 3], [4, 5]] and not len(values[[]])


@pytest.mark.slow
def test_the_cpus_half_of_the_gpu_check(capsys):
    pytest.importorskip("spacy_transformers")
    gpu.main(gpu_id=-1, steps=80, sentences=50)
    assert capsys.readouterr().out.count(" CPU ") == len(gpu.CASES)
