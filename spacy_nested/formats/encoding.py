"""Turns the bytes of a file into text, as people save it."""

import codecs
import re
from typing import NamedTuple

import charset_normalizer

from .record import FormatError

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_CODE_PAGES = {
    "cp1252": "",
    "cp1250": "cs hr hu pl ro sk sl sq",
    "cp1251": "bg mk ru sr uk",
    "cp1253": "el",
    "cp1254": "az tr",
    "cp1255": "he",
    "cp1256": "ar fa ur",
    "cp1257": "et lt lv",
    "cp874": "th",
    "cp932": "ja",
    "cp949": "ko",
    "gbk": "",
}
_DECLARED = re.compile(rb"""<\?xml[^>]{0,99}encoding=["']([\w.-]+)""")
_SAMPLE_BYTES = 1 << 16


class Hints(NamedTuple):
    """What the user has said, for text that is not Unicode."""

    encoding: str | None = None
    lang: str = "en"


def decode(data: bytes, *, place: str, hints: Hints) -> tuple[str, str | None]:
    """The text without its byte-order mark, and the encoding if it had to be guessed.

    Line ends are kept, since offsets may count them.
    """
    encoding = unicode_encoding(data)
    try:
        return data.decode(encoding), None
    except UnicodeDecodeError as error:
        failure = error
    if encoding == "utf-8" and (hints.encoding or not _is_mostly_utf8(data)):
        known = hints.encoding or _declared_encoding(data)
        encoding = known or _guess(data, hints.lang) or encoding
        try:
            return data.decode(encoding), None if known else encoding
        except UnicodeDecodeError as error:
            failure = error
    line = data[: failure.start].decode(encoding, "replace").count("\n") + 1
    raise FormatError(
        f"{place}, line {line}: this is not {encoding} text. Save the file as UTF-8, or name its "
        "encoding with --encoding."
    )


def unicode_encoding(data: bytes) -> str:
    """The encoding, if the data is Unicode. Unmarked UTF-16 shows by where its zero bytes are."""
    for mark, name in MARKS.items():
        if data.startswith(mark):
            return name
    even, odd = data[:_SAMPLE_BYTES:2].count(0), data[1:_SAMPLE_BYTES:2].count(0)
    if abs(even - odd) > min(len(data), _SAMPLE_BYTES) / 50:
        return "utf-16-be" if even > odd else "utf-16-le"
    return "utf-8"


def _is_mostly_utf8(data: bytes) -> bool:
    """Damaged UTF-8 must not be taken for a code page, which would garble all of it."""
    text = data.decode("utf-8", "replace")
    n_beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return 2 * text.count("\ufffd") <= n_beyond_ascii


def _declared_encoding(data: bytes) -> str | None:
    match = _DECLARED.match(data)
    try:
        "".encode(name := match[1].decode() if match else "")
    except LookupError:
        return None
    return None if name.lower() == "utf-8" else name


def _guess(data: bytes, lang: str) -> str | None:
    """A Windows code page. Statistics tell scripts apart, but not the pages for Latin letters."""
    page = next((page for page, langs in _CODE_PAGES.items() if lang in langs.split()), None)
    runs = re.findall(rb"[\x80-\xff]+", data)[:_SAMPLE_BYTES]
    if page or 2 * sum(len(run) for run in runs if len(run) > 2) <= sum(map(len, runs)):
        return page or "cp1252"
    words = b" ".join([word for word in data.split() if not word.isascii()][:_SAMPLE_BYTES])
    best = charset_normalizer.from_bytes(words, cp_isolation=[*_CODE_PAGES, "cp950"]).best()
    return best.encoding if best else None
