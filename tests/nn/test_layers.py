import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn
from torch.nn.utils.rnn import pack_sequence, pad_packed_sequence, pad_sequence
from torch.testing import assert_close

from spacy_nested.nn.bilstm import BiLSTM
from spacy_nested.nn.blocks import Convolution, dropout
from spacy_nested.nn.characters import CHARACTER_ENCODERS
from spacy_nested.nn.padding import PADDING_BUDGET, TOKEN_BUDGET, batch_by_length, pad

LENGTHS = torch.tensor([3, 7, 1])


def test_pad_equals_torchs():
    flat = torch.randn(11, 4)
    assert_close(pad(flat, LENGTHS), pad_sequence(flat.split([3, 7, 1]), batch_first=True))


def test_bilstm_equals_a_packed_bidirectional_lstm():
    ours = BiLSTM(input_width=4, width=5, depth=2, dropout=0.0)
    twin = nn.LSTM(4, 5, num_layers=2, bidirectional=True)
    twin.load_state_dict(
        {
            name.replace("l0", f"l{depth}{suffix}"): value
            for layers, suffix in ((ours.forwards, ""), (ours.backwards, "_reverse"))
            for depth, layer in enumerate(layers)
            for name, value in layer.state_dict().items()
        }
    )
    flat = torch.randn(11, 4)
    packed, _ = twin(pack_sequence(flat.split([3, 7, 1]), enforce_sorted=False))
    assert_close(ours(pad(flat, LENGTHS), LENGTHS), pad_packed_sequence(packed, True)[0])


@pytest.mark.parametrize("window", [0, 1, 3])
def test_convolution_equals_torchs(window):
    ours = Convolution(input_width=4, width=5, window=window)
    kernel = ours.linear.weight.view(5, -1, 4).transpose(1, 2)
    values = torch.randn(2, 3, 4)
    expected = nn.functional.conv1d(values.mT, kernel, ours.linear.bias, padding=window).mT
    assert_close(ours(values), expected)


def test_dropout_keeps_the_mean():
    ones = torch.ones(100_000)
    dropped = dropout(ones, 0.25, training=True)
    assert (dropped == 0).float().mean() == pytest.approx(0.25, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.01)
    assert_close(dropout(ones, 0.25, training=False), ones)


@pytest.mark.parametrize("kind", CHARACTER_ENCODERS)
def test_a_spelling_does_not_depend_on_padding(kind):
    encoder = CHARACTER_ENCODERS[kind](input_width=4, width=6)
    words = [torch.tensor([ord(c) for c in word]) for word in ("東京都", "Ω😀abcde", "x")]
    alone = [encoder(word[None], torch.tensor([len(word)]))[0] for word in words]
    assert_close(encoder(pad_sequence(words, batch_first=True), LENGTHS), torch.stack(alone))


@given(st.lists(st.integers(1, 600), max_size=80))
def test_batches_cover_everything_within_the_budgets(lengths):
    batches = list(batch_by_length(lengths))
    assert sorted(i for batch in batches for i in batch) == list(range(len(lengths)))
    for batch in batches:
        size = len(batch) * max(lengths[i] for i in batch)
        assert size <= TOKEN_BUDGET
        assert size - sum(lengths[i] for i in batch) <= PADDING_BUDGET
