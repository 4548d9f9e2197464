"""Counts in messages."""


def counted(n: int, plural: str) -> str:
    """Such as "1 document" or "2 documents"."""
    return f"{n} {plural.removesuffix('s') if n == 1 else plural}"
