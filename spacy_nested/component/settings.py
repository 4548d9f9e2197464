"""Checks on config values, so that a bad one fails by name when the pipeline is built."""

from collections.abc import Sequence


def require_at_least(where: str, minimum: float, **settings: float | None) -> None:
    for name, value in settings.items():
        if value is not None and not value >= minimum:
            raise ValueError(f"{where}: {name} is {value}. Set it to at least {minimum}.")


def require_share(where: str, **settings: float) -> None:
    for name, value in settings.items():
        if not 0 <= value <= 1:
            raise ValueError(f"{where}: {name} is {value}. Set it to a number from 0 to 1.")


def require_dropout(where: str, **settings: float) -> None:
    for name, value in settings.items():
        if not 0 <= value < 1:
            raise ValueError(f"{where}: {name} is {value}. Set it to at least 0 and below 1.")


def require_one_of(where: str, options: Sequence[str | None], **settings: str | None) -> None:
    for name, value in settings.items():
        if value not in options:
            choices = ", ".join(map(repr, options))
            raise ValueError(f"{where}: {name} is {value!r}. Set it to one of {choices}.")
