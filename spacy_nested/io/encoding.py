"""Chooses the encoding in which a file's bytes become text."""

import codecs
import re

import chardet

from .errors import FormatError

# Converting CRLF a second time leaves two carriage returns.
LINE_END = re.compile(r"\r{0,2}\n|\r")
BYTE_ORDER_MARK = "\ufeff"


def detect_encoding(data: bytes) -> str:
    """Name the encoding of a file that starts with these bytes. ASCII may go on as UTF-8."""
    # Plain ASCII such as "~{" or "+AGE-" would be taken for an escape of HZ or UTF-7.
    found = chardet.detect(
        data, max_bytes=len(data) + 1, prefer_superset=False, exclude_encodings=["hz", "utf-7"]
    )
    name = codecs.lookup(found["encoding"] or "ascii").name
    return "utf-8" if name == "ascii" else name


def wrong_encoding(place: str, encoding: str) -> FormatError:
    """Make the error for bytes that are not valid in the file's encoding."""
    return FormatError(
        f"{place}: this is not {encoding} text. Save the file as UTF-8, or name its encoding "
        "with --encoding."
    )
