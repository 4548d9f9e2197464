"""The components on a second device: a real GPU where there is one, and a simulated one."""

import contextlib

import numpy
import pytest
import spacy
import torch
from thinc.api import Adam, require_cpu, require_gpu
from thinc.compat import has_cupy_gpu, has_torch_cuda_gpu
from torch.overrides import TorchFunctionMode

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
from .device import DEVICE, second_device

needs_gpu = pytest.mark.skipif(
    not (has_cupy_gpu and has_torch_cuda_gpu), reason="needs a GPU and CuPy"
)
pytestmark = pytest.mark.parametrize("factory", list_factories())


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


class HostCopies(TorchFunctionMode):
    """Counts the calls that need a tensor's values on the host."""

    NAMES = ("item", "tolist", "numpy", "cpu", "nonzero", "__bool__", "__int__", "__index__")
    count = 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        self.count += getattr(function, "__name__", "") in self.NAMES
        return function(*args, **(kwargs or {}))


def test_copies_to_the_host_do_not_grow_with_the_sentences(factory):
    nlp, examples = initialized(factory, SENTENCES[:1])
    learn(nlp, examples, sgd=Adam(0.005))
    # In float64 the CPU takes the GPU's path.
    network(nlp, factory).to(torch.float64)

    def copies(n_sentences):
        with HostCopies() as counter:
            docs = list(nlp.pipe([TEXTS[0]] * n_sentences))
        assert all(offsets(doc) == GOLD[0] for doc in docs)
        return counter.count

    assert 0 < copies(2) == copies(50)
