"""Holds the torch networks inside a Thinc model: building, stepping, averaging and saving."""

import contextlib
import functools
import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch
from thinc.api import Optimizer, Shim, xp2torch

from ..model.ensemble import Ensemble
from ..model.network import NetworkPlan, Shapes
from .devices import find_device
from .errors import raise_if_out_of_memory
from .optimizer import Parameters, Stepper
from .weights import WeightsError, read_archive, write_archive

FORMAT_VERSION = 3
# Thinc's own ids are positive.
_IDS = itertools.count(-1, -1)


class NetworkShim(Shim):
    """Stands in for Thinc's `PyTorchShim`, which needs its module before the labels are known.

    `ensemble` is None until the data, or a saved model, has given its shapes.
    The other attributes come from the config and are not saved, so overrides apply on loading.
    """

    def __init__(self, plan: NetworkPlan, *, window: int, learn_rate_scale: float | None) -> None:
        super().__init__(None)
        self.plan = plan
        self.window = window
        self.learn_rate_scale = learn_rate_scale
        self.ensemble: Ensemble | None = None
        self._stepper: Stepper | None = None

    def build(self, shapes: Shapes) -> Ensemble:
        _use_one_thread_after_fork()
        self._take_new_id()
        self.ensemble = Ensemble(self.plan, shapes).to(find_device())
        return self.ensemble

    def resize(self, n_labels: int) -> None:
        if self.ensemble is not None:
            self.ensemble.resize(n_labels)
            self._stepper = None

    def restrict_labels(self, labels: Sequence[int]) -> None:
        if self.ensemble is not None:
            self.ensemble.restrict_labels(labels)
            self._take_new_id()

    def grow_attributes(self, shapes: Shapes) -> None:
        if self.ensemble is not None:
            self.ensemble.grow_attributes(shapes)
            self._stepper = None

    def finish_update(self, optimizer: Optimizer) -> None:
        parameters = self._parameters()
        if all(parameter.grad is None for parameter in parameters.values()):
            return
        if self._stepper is None or self._stepper.optimizer is not optimizer:
            self._stepper = Stepper(optimizer, parameters)
        self._stepper.step(self.learn_rate_scale)

    @contextlib.contextmanager
    def use_params(self, params: Mapping[tuple[int, str], Any]) -> Iterator[None]:
        originals = []
        for key, parameter in self._parameters().items():
            if key in params and params[key].shape == parameter.shape:
                originals.append((parameter, parameter.detach().clone()))
                parameter.detach().copy_(xp2torch(params[key]))
        try:
            yield
        finally:
            for parameter, original in originals:
                parameter.detach().copy_(original)

    def to_device(self, device_type: str, device_id: int) -> None:
        if self.ensemble is not None:
            self.ensemble.to("cpu" if device_type == "cpu" else f"cuda:{device_id}")
            self._stepper = None

    def to_bytes(self) -> bytes:
        return write_archive(self.ensemble, FORMAT_VERSION)

    def from_bytes(self, data: bytes) -> "NetworkShim":
        saved = read_archive(data, FORMAT_VERSION)
        self.ensemble = None
        if "weights" in saved:
            if self.learn_rate_scale is None:
                self.learn_rate_scale = 1.0  # Only a new network needs its rate raised.
            try:
                # Building draws initial weights, which must not disturb the caller's seed.
                with torch.random.fork_rng(devices=[]):
                    self.build(saved["shapes"]).load_state_dict(saved["weights"])
            except (KeyError, RuntimeError) as error:
                self.ensemble = None
                raise_if_out_of_memory(error)
                raise WeightsError(
                    "The saved weights do not fit the model in the config. Keep the widths, "
                    f"depths, inputs and members that it was trained with. ({error})"
                ) from None
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "ensemble": self.to_bytes(), "_stepper": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self.from_bytes(state["ensemble"])

    def _parameters(self) -> Parameters:
        named = self.ensemble.named_parameters() if self.ensemble is not None else ()
        return {(self.id, name): parameter for name, parameter in named}

    def _take_new_id(self) -> None:
        """Optimizers key their state by id, and new or copied weights must not inherit any."""
        self.id = next(_IDS)
        self._stepper = None


@functools.cache
def _use_one_thread_after_fork() -> None:
    """A forked child hangs in torch's thread pool if the parent has used it (`n_process`)."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=functools.partial(torch.set_num_threads, 1))
