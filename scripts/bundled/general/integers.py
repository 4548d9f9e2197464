"""Runs a transformer's linear layers on 8-bit integers, for CPUs that multiply those quickly.

`torch._int_mm` is private, which is why the package itself does without this.
"""

import torch
from torch import Tensor, nn

_LARGEST_INTEGER = 127
# A feature whose values in the first batch are smaller than this is scaled as if they were not.
_SMALLEST_RANGE = 0.1


class Int8Linear(nn.Module):
    """Stands in for a trained `nn.Linear` in prediction.

    A transformer has a few tokens and a few features with very large values, which would take the
    precision from all the others. So each token is rounded on a scale of its own. And each feature
    is divided by the root of its range in the first batch, while its weights are multiplied by
    that, as in SmoothQuant (Xiao et al., ICML 2023).
    """

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        # Some of Hugging Face's models read these two from outside the layer.
        self.weight, self.bias = linear.weight, linear.bias
        self._feature_scales: Tensor | None = None

    @torch.no_grad()
    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(end_dim=-2)  # (tokens, input features)
        if self._feature_scales is None:
            self._feature_scales = rows.abs().amax(dim=0).clamp_min(_SMALLEST_RANGE).sqrt()
            self._integers, self._weight_scales = _round(self.weight * self._feature_scales)
        integers, token_scales = _round(rows / self._feature_scales)
        outputs = torch._int_mm(integers, self._integers.T).float()  # (tokens, output features)
        outputs.mul_(token_scales).mul_(self._weight_scales.T)
        if self.bias is not None:
            outputs.add_(self.bias)
        return outputs.unflatten(0, inputs.shape[:-1])


def use_int8(module: nn.Module) -> None:
    """Replace every plain linear layer inside a module."""
    for name, child in module.named_children():
        if type(child) is nn.Linear:
            setattr(module, name, Int8Linear(child))
        else:
            use_int8(child)


def _round(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Round each row to integers, and give the column of scales that turns them back.

    `rows` is overwritten, to spare a copy.
    """
    ranges = torch.maximum(rows.amax(dim=1, keepdim=True), -rows.amin(dim=1, keepdim=True))
    scales = (ranges / _LARGEST_INTEGER).clamp_min(torch.finfo(rows.dtype).tiny)
    return rows.div_(scales).round_().to(torch.int8), scales
