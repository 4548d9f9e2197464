"""Two standard layers, in forms that run about twice as fast on a CPU as torch's own."""

import torch
from torch import Tensor, nn


def dropout(values: Tensor, rate: float, training: bool) -> Tensor:
    if not training or rate == 0:
        return values
    return values * torch.rand_like(values).ge_(rate).div_(1 - rate)


class Convolution(nn.Module):
    """`nn.Conv1d` over `window` steps to each side, which prepares no kernel for each new shape."""

    def __init__(self, *, input_width: int, width: int, window: int) -> None:
        super().__init__()
        self.window = window
        self.linear = nn.Linear((2 * window + 1) * input_width, width)

    def forward(self, values: Tensor) -> Tensor:
        """(n_sequences, n_steps, input_width) to (n_sequences, n_steps, width)."""
        n_steps = values.shape[1]
        padded = nn.functional.pad(values, (0, 0, self.window, self.window))
        shifts = [padded[:, i : i + n_steps] for i in range(2 * self.window + 1)]
        return self.linear(torch.cat(shifts, dim=-1))
