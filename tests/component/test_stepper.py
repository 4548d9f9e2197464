import pytest
import torch
from thinc.api import SGD, Adam, RAdam
from torch.testing import assert_close

from spacy_nested.component.optimizer import Stepper

from ..helpers import initialized, weights

KEY = (1, "w")


@pytest.mark.parametrize(
    "make_optimizer",
    [
        lambda: Adam(0.01, L2=0.1, use_averages=True),
        lambda: Adam(0.01, L2=0.5, L2_is_weight_decay=False, grad_clip=0.0, beta1=0.5, beta2=0.9),
        lambda: Adam([0.1, 0.01, 0.001], use_averages=False),
        lambda: RAdam(0.01),
        lambda: SGD(0.1, L2=0.1),
    ],
)
def test_steps_equal_thincs(make_optimizer):
    ours, twin = make_optimizer(), make_optimizer()
    parameter = torch.nn.Parameter(torch.randn(3, 4))
    expected = parameter.detach().numpy().copy()
    stepper = Stepper(ours, {KEY: parameter})
    for _ in range(20):
        parameter.grad = torch.randn(3, 4)
        expected, _ = twin(KEY, expected, parameter.grad.numpy().copy(), lr_scale=0.5)
        stepper.step(0.5)
        ours.step_schedules()
        twin.step_schedules()
    assert parameter.grad is None
    assert_close(parameter.detach().numpy(), expected, atol=1e-4, rtol=0)
    assert_close(ours.averages, twin.averages, atol=1e-4, rtol=0)


def test_clipping_is_by_the_global_norm():
    parameters = {(1, name): torch.nn.Parameter(torch.zeros(1)) for name in "ab"}
    for parameter, gradient in zip(parameters.values(), (3.0, 4.0), strict=True):
        parameter.grad = torch.tensor([gradient])
    Stepper(SGD(1.0, grad_clip=1.0), parameters).step(1.0)
    assert [p.item() for p in parameters.values()] == pytest.approx([-0.6, -0.8])


@pytest.mark.parametrize(("rate", "first_step"), [(0.001, 0.01), (0.002, 0.002), ([0.001], 0.001)])
def test_only_spacys_default_rate_is_raised(rate, first_step):
    parameter = torch.nn.Parameter(torch.zeros(1))
    parameter.grad = torch.ones(1)
    Stepper(Adam(rate), {KEY: parameter}).step(None)
    assert parameter.item() == pytest.approx(-first_step)


def test_a_gradient_that_is_not_finite_changes_nothing():
    parameter = torch.nn.Parameter(torch.zeros(2))
    parameter.grad = torch.tensor([1.0, torch.nan])
    with pytest.raises(ValueError, match="diverged"):
        Stepper(Adam(0.01, grad_clip=0.0), {KEY: parameter}).step(1.0)
    assert parameter.tolist() == [0, 0] and parameter.grad is None


def test_averages_are_used_and_then_put_back():
    nlp, examples = initialized("anchor_region")
    optimizer = Adam(0.01, use_averages=True)
    for _ in range(3):
        nlp.update(examples, sgd=optimizer)
    latest = weights(nlp, "anchor_region")
    with nlp.use_params(optimizer.averages):
        averaged = weights(nlp, "anchor_region")
    kept = {name: value.tolist() for (_, name), value in optimizer.averages.items()}
    assert kept == {f"0.{name}": value for name, value in averaged.items()}  # the only member's
    assert averaged != latest == weights(nlp, "anchor_region")


def test_the_networks_own_learning_rate_is_applied():
    nlp, examples = initialized("anchor_region", model={"learn_rate_scale": 0.0})
    before = weights(nlp, "anchor_region")
    nlp.update(examples)
    assert weights(nlp, "anchor_region") == before


def test_a_copy_shares_no_optimizer_state():
    nlp, _ = initialized("anchor_region")
    model = nlp.get_pipe("anchor_region").model
    copy = model.copy()
    assert copy.shims[0].id != model.shims[0].id
    assert copy.shims[0].to_bytes() == model.shims[0].to_bytes()
