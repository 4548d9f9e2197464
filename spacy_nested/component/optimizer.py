"""Applies a Thinc optimizer's settings to torch parameters."""

import math
from collections.abc import Mapping
from typing import Any

import torch
from thinc.api import Optimizer, torch2xp, xp2torch
from torch.nn import Parameter

from .errors import divergence_error

Parameters = Mapping[tuple[int, str], Parameter]

# spaCy's default rate is a constant, at which a network that starts from nothing learns too slowly.
_DEFAULT_RATE = 0.001
# It is raised by this factor at first, which then falls with the square root of the steps taken.
_FIRST_SCALE = 10.0
_STEPS_OF_DECAY = 150


class Stepper:
    """Updates parameters as `optimizer` would, but clips the norm of all gradients together.

    Adam runs in torch's fused kernel, which is several times faster than Thinc's. Any other
    optimizer is called as it is. Either way, averages are kept in `optimizer.averages`.
    """

    def __init__(self, optimizer: Optimizer, parameters: Parameters) -> None:
        self.optimizer = optimizer
        self._parameters = parameters
        self._adam: torch.optim.Adam | None = None
        self._averages: dict[tuple[int, str], torch.Tensor] = {}
        self._n_steps = 0
        self._forget_resized()

    def step(self, learn_rate_scale: float | None) -> None:
        """Apply the gradients and clear them. If they are not finite, fail before any change.

        Without a `learn_rate_scale`, spaCy's default rate is raised, and any other is left alone.
        """
        optimizer = self.optimizer
        if learn_rate_scale is None:
            is_constant = "learn_rate" not in optimizer.schedules
            is_default = is_constant and optimizer.learn_rate == _DEFAULT_RATE
            raised = _FIRST_SCALE / math.sqrt(1 + self._n_steps / _STEPS_OF_DECAY)
            learn_rate_scale = raised if is_default else 1.0
        self._n_steps += 1
        max_norm = optimizer.grad_clip or math.inf
        norm = torch.nn.utils.clip_grad_norm_(self._parameters.values(), max_norm)
        if not norm.isfinite():
            self._clear_gradients()
            raise divergence_error()
        is_adam = type(optimizer) is Optimizer and not optimizer.use_radam
        if is_adam and optimizer.b1 > 0 and optimizer.b2 > 0:
            self._step_adam(learn_rate_scale)
        else:
            self._step_thinc(learn_rate_scale)
        self._clear_gradients()

    def _clear_gradients(self) -> None:
        for parameter in self._parameters.values():
            parameter.grad = None

    def _step_adam(self, learn_rate_scale: float) -> None:
        optimizer = self.optimizer
        if self._adam is None:
            self._adam = torch.optim.Adam(self._parameters.values(), fused=True)
        # Any of these may follow a schedule.
        self._adam.param_groups[0].update(
            lr=optimizer.learn_rate * learn_rate_scale,
            betas=(optimizer.b1, optimizer.b2),
            eps=optimizer.eps,
            weight_decay=optimizer.L2,
            decoupled_weight_decay=optimizer.L2_is_weight_decay,
        )
        self._adam.step()
        if optimizer.averages is not None:
            self._update_averages(optimizer.averages)

    def _update_averages(self, averages: dict[tuple[int, str], Any]) -> None:
        for key, parameter in self._parameters.items():
            weights = parameter.detach()
            if key not in self._averages:
                start = (
                    xp2torch(averages[key], device=weights.device) if key in averages else weights
                )
                self._averages[key] = start.clone()
                averages.pop(key, None)
            self.optimizer.nr_update[key] += 1
            n_updates = self.optimizer.nr_update[key]
            decay = min((1 + n_updates) / (10 + n_updates), 0.9999)  # as in Thinc
            self._averages[key].lerp_(weights, 1 - decay)
            # Thinc's array shares the tensor's memory on a CPU or CUDA. Elsewhere it is a copy.
            if key not in averages or weights.device.type not in ("cpu", "cuda"):
                averages[key] = torch2xp(self._averages[key])

    def _step_thinc(self, learn_rate_scale: float) -> None:
        for key, parameter in self._parameters.items():
            if parameter.grad is not None:
                arrays: Any = torch2xp(parameter.detach()), torch2xp(parameter.grad.contiguous())
                weights, _ = self.optimizer(key, *arrays, lr_scale=learn_rate_scale)
                parameter.detach().copy_(xp2torch(weights, device=parameter.device))

    def _forget_resized(self) -> None:
        """Drop what the optimizer holds for each parameter whose size has since changed."""
        optimizer = self.optimizer
        for key, parameter in self._parameters.items():
            for state in (optimizer.mom1, optimizer.mom2, optimizer.averages or {}):
                if key in state and state[key].size != parameter.numel():
                    del state[key]
                    optimizer.nr_update[key] = 0
