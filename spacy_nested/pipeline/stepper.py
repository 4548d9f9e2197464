"""Applies a Thinc optimizer's settings to torch parameters."""

from collections.abc import Mapping
from typing import Any

import torch
from thinc.api import Optimizer, torch2xp, xp2torch
from torch.nn import Parameter

Parameters = Mapping[tuple[int, str], Parameter]


class Stepper:
    """Steps as `optimizer` would, but `grad_clip` bounds the norm of all gradients together.

    Adam runs in torch's fused kernel, which is several times faster than Thinc's. Any other
    optimizer is called as it is. Either way, averages are kept in `optimizer.averages`.
    """

    def __init__(self, optimizer: Optimizer, parameters: Parameters) -> None:
        self.optimizer = optimizer
        self._parameters = parameters
        self._adam: torch.optim.Adam | None = None
        self._forget_resized()

    def step(self, learn_rate_scale: float) -> None:
        optimizer = self.optimizer
        if optimizer.grad_clip:
            torch.nn.utils.clip_grad_norm_(self._parameters.values(), optimizer.grad_clip)
        is_adam = type(optimizer) is Optimizer and not optimizer.use_radam
        if is_adam and optimizer.b1 > 0 and optimizer.b2 > 0:
            self._step_adam(learn_rate_scale)
        else:
            self._step_thinc(learn_rate_scale)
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
            for key, parameter in self._parameters.items():
                if key not in optimizer.averages:
                    optimizer.averages[key] = torch2xp(parameter.detach().clone())  # type: ignore[assignment]
                optimizer.nr_update[key] += 1
                n_updates = optimizer.nr_update[key]
                decay = min((1 + n_updates) / (10 + n_updates), 0.9999)  # as in Thinc
                xp2torch(optimizer.averages[key]).lerp_(parameter.detach(), 1 - decay)

    def _step_thinc(self, learn_rate_scale: float) -> None:
        for key, parameter in self._parameters.items():
            if parameter.grad is not None:
                arrays: Any = torch2xp(parameter.detach()), torch2xp(parameter.grad.contiguous())
                weights, _ = self.optimizer(key, *arrays, lr_scale=learn_rate_scale)
                parameter.detach().copy_(xp2torch(weights))

    def _forget_resized(self) -> None:
        """Drop what the optimizer holds for a parameter that has since grown."""
        optimizer = self.optimizer
        for key, parameter in self._parameters.items():
            for state in (optimizer.mom1, optimizer.mom2, optimizer.averages or {}):
                if key in state and state[key].size != parameter.numel():
                    del state[key]
                    optimizer.nr_update[key] = 0
