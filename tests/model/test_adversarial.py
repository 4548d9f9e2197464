import pytest
import torch
from torch.testing import assert_close

from spacy_nested.model.augmentation import backpropagate


@pytest.mark.parametrize("size", [0.0, 0.1])
def test_gradients_are_those_of_the_true_and_the_worsened_input(size):
    words, weight = torch.randn(5, 3, requires_grad=True), torch.randn(3, requires_grad=True)

    def loss_of(inputs):
        return (inputs @ weight).sigmoid().sum()

    expected = clean = loss_of(2 * words)
    if size:
        moved = []
        for segment in (2 * words).split([2, 3]):
            (slope,) = torch.autograd.grad(loss_of(segment), segment)
            moved.append(segment + size * segment.detach().norm() * slope / slope.norm())
        assert loss_of(torch.cat(moved)) > clean
        expected = clean + loss_of(torch.cat(moved))
    gradients = torch.autograd.grad(expected, [words, weight])

    loss = backpropagate(loss_of, 2 * words, torch.tensor([2, 3]), size=size)
    assert loss == pytest.approx(clean.item())
    assert_close((words.grad, weight.grad), gradients)
