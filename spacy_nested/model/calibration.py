"""Calibrates scores by temperature scaling, because trained networks are overconfident."""

from typing import Any


def soften(probability: Any, temperature: float) -> Any:
    """Divide the log-odds of a probability, or of an array of them, by `temperature`.

    Softening with the reciprocal of the temperature undoes this.
    """
    if temperature == 1:
        return probability
    right, wrong = probability ** (1 / temperature), abs(1 - probability) ** (1 / temperature)
    return right / (right + wrong)
