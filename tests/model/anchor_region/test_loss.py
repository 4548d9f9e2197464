"""Bag Loss against values worked by hand.

Three tokens, of which the first two are one mention:

    token   P(type)  P(NIL)   left scores   right scores
    0       0.2      0.8      0             1, 0, 0   (gold: token 1)
    1       0.8      0.2      2, 0          0, 0      (gold: token 0 and token 1)
    2       0.5      0.5
"""

from math import e, inf, log

import pytest
import torch

from spacy_nested.model.anchor_region.loss import anchor_weights, margin_loss
from spacy_nested.spans.mentions import MentionKey, Target

from .test_decoder import make_decoder

TYPE = torch.tensor([0.2, 0.8, 0.5])
LEFT = torch.tensor([[0, -inf, -inf], [2, 0, -inf]])
RIGHT = torch.tensor([[1, 0, 0], [-inf, 0, 0]])


def loss_of(**settings):
    decoder = make_decoder(n_labels=1, n_slots=1, **settings)
    decoder.detector.forward = lambda _: torch.stack([1 - TYPE, TYPE]).log().view(2, 1, 3)
    decoder.regions.forward = lambda *_: (LEFT, RIGHT)
    return decoder.loss(
        torch.zeros(3, 6), torch.tensor([3]), [Target.of([MentionKey(0, 2, 0)])]
    ).item()


# With a margin of 0.75, token 0's region loss is 0 + 1.75 and token 1's is 0 + 0.75. Token 1 has
# weight 1 and costs 0.2231 + 0.75; token 2 costs 0.6931. Token 0, with weight w = 0.25 ** alpha,
# costs w (1.6094 + 1.75) + (1 - w) 0.2231.
@pytest.mark.parametrize(
    ("alpha", "expected"), [(0, 5.0257), (1, 2.6735), (2, 2.0855), (99, 1.8894)]
)
def test_the_papers_loss(alpha, expected):
    assert loss_of(alpha=alpha, margin=0.75) == pytest.approx(expected, abs=1e-4)


def test_the_softmax_loss():
    first = 0.25 * (-log(0.2) + log(e + 2)) + 0.75 * -log(0.8)
    second = -log(0.8) + log(1 + e**-2) + log(2)
    assert loss_of(alpha=1, margin=None) == pytest.approx(first + second - log(0.5))


def test_weights_are_relative_to_their_bag_and_constant():
    log_probs = torch.tensor([0.1, 0.4, 0.01, 0.02]).log().requires_grad_()
    weights = anchor_weights(log_probs, torch.tensor([0, 0, 1, 1]), alpha=1)
    assert weights.tolist() == pytest.approx([0.25, 1, 0.5, 1])
    assert not weights.requires_grad


def test_a_boundary_without_a_rival_has_no_gradient():
    scores = LEFT.clone().requires_grad_()
    margin_loss(scores, torch.tensor([0, 1]), margin=1.0).sum().backward()
    assert scores.grad.tolist() == [[0, 0, 0], [1, -1, 0]]
