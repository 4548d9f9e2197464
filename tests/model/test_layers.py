"""The layers, on the kernels and on the plain path that a GPU takes, against torch's own."""

import numpy
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn
from torch.nn.utils.rnn import pack_sequence, unpack_sequence
from torch.testing import assert_close

from spacy_nested.model.kernels.arithmetic import tanh
from spacy_nested.model.kernels.backend import WEIGHT_STEP, using_kernels
from spacy_nested.model.layers.attributes import Extents, HeadFinder
from spacy_nested.model.layers.bilstm import BiLSTM
from spacy_nested.model.layers.blocks import Convolution, dropout
from spacy_nested.model.layers.characters import CHARACTER_ENCODERS, N_ROWS
from spacy_nested.model.layers.padding import TOKEN_BUDGET, batch_by_length
from spacy_nested.model.layers.products import linear

SIZES = [3, 7, 1]
LENGTHS = torch.tensor(SIZES)
WORDS = [torch.tensor([ord(c) for c in word]) for word in ("東京都", "Ω😀ababa", "x")]


@pytest.mark.usefixtures("either_path")
def test_a_saturated_lstm_has_no_gradient():
    lstm = BiLSTM(input_width=4, width=19, depth=1, dropout=0.0)
    lstm(1e20 * torch.randn(sum(SIZES), 4), LENGTHS).sum().backward()
    assert not any(weights.grad.any() for weights in lstm.parameters())


def test_the_compiled_tanh():
    values = numpy.linspace(-12, 12, 20_001, dtype="float32")
    numpy.testing.assert_allclose([tanh(x) for x in values], numpy.tanh(values), atol=1e-6)
    assert tanh(numpy.float32("inf")) == pytest.approx(1) and numpy.isnan(
        tanh(numpy.float32("nan"))
    )


@pytest.mark.usefixtures("either_path")
@settings(max_examples=15)
@given(st.lists(st.integers(1, 9), min_size=1, max_size=30))
def test_bilstm_and_its_gradients_equal_a_packed_bidirectional_lstms(sizes):
    ours = BiLSTM(input_width=4, width=19, depth=2, dropout=0.0)
    twin = nn.ModuleList(nn.LSTM(n, 19, bidirectional=True) for n in (4, 38))
    weights = {
        f"{depth}.{name}{suffix}": value
        for layers, suffix in ((ours.forwards, ""), (ours.backwards, "_reverse"))
        for depth, layer in enumerate(layers)
        for name, value in layer.named_parameters()
    }
    twin.load_state_dict(weights)

    def run(lstm, values):
        packed, _ = lstm(pack_sequence(values.split(sizes), enforce_sorted=False))
        return torch.cat(unpack_sequence(packed))

    flat = (3 * torch.randn(sum(sizes), 4)).requires_grad_()
    found = ours(flat, torch.tensor(sizes))
    first = run(twin[0], flat)
    expected = first + run(twin[1], first)
    assert_close(found, expected)
    with torch.no_grad():
        assert_close(ours(flat, torch.tensor(sizes)), expected)
    signal = torch.randn_like(found)
    assert_close(
        torch.autograd.grad(found, [flat, *weights.values()], signal),
        torch.autograd.grad(expected, [flat, *map(twin.get_parameter, weights)], signal),
    )


@pytest.mark.usefixtures("either_path")
@pytest.mark.parametrize("depth", [1, 2])
@torch.no_grad()
def test_sharing_work_between_equal_words_changes_nothing(depth):
    lstm = BiLSTM(input_width=4, width=5, depth=depth, dropout=0.5).eval()
    words = torch.randn(3, 4)
    groups = [(torch.randint(3, (11,)), LENGTHS), (torch.tensor([2]), torch.tensor([1]))]
    expected = [lstm(words[word_of_token], lengths) for word_of_token, lengths in groups]
    assert_close(list(lstm.over_words(words, groups)), expected)


@pytest.mark.parametrize("window", [0, 1, 3, 12])
def test_convolution_equals_torchs(window):
    ours = Convolution(input_width=4, width=5, window=window)
    kernel = ours.linear.weight.view(5, -1, 4).transpose(1, 2)
    flat = torch.randn(11, 4)
    expected = [
        nn.functional.conv1d(values.T, kernel, ours.linear.bias, padding=window).T
        for values in flat.split(SIZES)
    ]
    assert_close(ours(flat, LENGTHS), torch.cat(expected))


@pytest.mark.usefixtures("either_path")
@given(st.integers(250, 310), st.integers(1, 40), st.integers(1, 100))
@torch.no_grad()
def test_the_tiled_product_equals_torchs(n_rows, input_width, width):
    layer, inputs = nn.Linear(input_width, width), torch.randn(n_rows, input_width)
    assert_close(linear(inputs, layer.weight, layer.bias), layer(inputs))


@given(st.integers(500, 560), st.integers(1, 70), st.integers(1, 100), st.sampled_from([1, 9, 70]))
@torch.no_grad()
def test_weights_in_whole_steps_give_torchs_product_to_16_bits(n_rows, input_width, width, size):
    """The larger sizes would overflow a sum, or a weight, if they were multiplied as integers."""
    weight = (torch.rand(width, input_width) * size / WEIGHT_STEP).round() * WEIGHT_STEP
    weight[::2] *= -1
    inputs, bias = torch.randn(n_rows, input_width) * torch.rand(n_rows, 1) ** 8, torch.randn(width)
    inputs[0], inputs[1] = 0, -1000
    with using_kernels(True):
        found = linear(inputs, weight, bias)
    errors = (found - nn.functional.linear(inputs, weight, bias)).abs()
    assert (errors <= 2e-5 * inputs.abs().amax(1, keepdim=True) * weight.abs().sum(1) + 1e-5).all()


@pytest.mark.parametrize(("input_width", "width"), [(1, 1), (19, 45), (64, 96)])
def test_the_tiled_products_gradients_equal_torchs(input_width, width):
    layer, inputs = nn.Linear(input_width, width), torch.randn(131, input_width, requires_grad=True)
    with using_kernels(True):
        ours = linear(inputs, layer.weight, layer.bias)
    wanted, signal = [inputs, *layer.parameters()], torch.randn_like(ours)
    gradients = (torch.autograd.grad(outputs, wanted, signal) for outputs in (ours, layer(inputs)))
    assert_close(*gradients, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("n_mentions", [1, 300])
@torch.no_grad()
def test_the_compiled_search_for_heads_equals_the_plain_one(n_mentions):
    finder, vectors, firsts = (
        HeadFinder(width=7),
        torch.randn(60, 7),
        torch.randint(40, [n_mentions]),
    )
    mentions = Extents(firsts, firsts + torch.randint(20, [n_mentions]))
    plain, _ = finder(vectors, mentions)
    with using_kernels(True):
        assert_close(finder(vectors, mentions)[0], plain)


def test_dropout_keeps_the_mean():
    ones = torch.ones(333, 301)
    dropped = dropout(ones, 0.25, training=True)
    assert (dropped == 0).float().mean() == pytest.approx(0.25, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.01)
    assert_close(dropout(ones, 0.25, training=False), ones)


@pytest.mark.parametrize("kind", CHARACTER_ENCODERS)
def test_a_spelling_does_not_depend_on_other_words(kind):
    encoder = CHARACTER_ENCODERS[kind](input_width=4, width=6)
    alone = [encoder(word, torch.tensor([len(word)])) for word in WORDS]
    assert_close(encoder(torch.cat(WORDS), LENGTHS), torch.cat(alone))


@pytest.mark.usefixtures("either_path")
def test_the_character_cnn_equals_a_pooled_convolution():
    ours = CHARACTER_ENCODERS["cnn"](input_width=4, width=6)
    kernel = ours.filters.weight.view(6, 3, 4).transpose(1, 2)
    expected = [
        nn.functional.conv1d(
            ours.table(word % (N_ROWS - 1) + 1).T, kernel, ours.filters.bias, padding=1
        )
        for word in WORDS
    ]
    assert_close(ours(torch.cat(WORDS), LENGTHS), torch.stack([e.amax(dim=1) for e in expected]))
    with torch.no_grad():
        assert_close(
            ours(torch.cat(WORDS), LENGTHS), torch.stack([e.amax(dim=1) for e in expected])
        )


@given(st.lists(st.integers(1, 600), max_size=80))
def test_batches_cover_everything_within_the_budget(lengths):
    batches = list(batch_by_length(numpy.array(lengths)))
    assert sorted(i for batch in batches for i in batch) == list(range(len(lengths)))
    assert all(len(batch) * max(lengths[i] for i in batch) <= TOKEN_BUDGET for batch in batches)
