"""Temperature scaling of a mention's score. Trained networks are surer than they should be."""

from ..mentions import Prediction


def soften(probability: float, temperature: float) -> float:
    """Divides the log-odds by `temperature`. Its reciprocal undoes that."""
    if temperature == 1 or not 0 < probability < 1:
        return probability
    right, wrong = probability ** (1 / temperature), (1 - probability) ** (1 / temperature)
    return right / (right + wrong)


def calibrate(predictions: list[Prediction], temperature: float) -> list[Prediction]:
    return [
        Prediction(start, end, label, soften(score, temperature), anchor)
        for start, end, label, score, anchor in predictions
    ]
