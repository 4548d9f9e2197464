"""Defines the error that every reader raises, and quotes input safely in its message."""


class FormatError(ValueError):
    """The input cannot be read. The message names the place and the fix."""


def quote(text: object) -> str:
    """Return a piece of the input that is short and safe enough for a message."""
    shown = str(text)
    return repr(shown[:60]) + ("..." if len(shown) > 60 else "")
