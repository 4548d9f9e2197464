"""Reads a DocBin, which is the format of spaCy's `.spacy` files."""

import zlib
from collections.abc import Iterator

from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from .archives import MAX_UNPACKED_BYTES
from .errors import FormatError
from .files import File

_CHUNK_BYTES = 1 << 14


def load_docs(file: File, vocab: Vocab) -> Iterator[Doc]:
    """Yield the file's Docs with their user data. The file is held in memory meanwhile."""
    data = file.read_bytes()
    try:
        if _inflates_within_limit(data):
            yield from DocBin(store_user_data=True).from_bytes(data).get_docs(vocab)
            return
    except (zlib.error, ValueError, LookupError, TypeError, AssertionError):
        raise FormatError(
            f"{file} is not a DocBin, or is damaged. Make one with `spacy nested convert`."
        ) from None
    raise FormatError(f"{file} unpacks to more than {MAX_UNPACKED_BYTES // 10**9} GB. Divide it.")


def _inflates_within_limit(data: bytes) -> bool:
    inflater, total = zlib.decompressobj(), 0
    for start in range(0, len(data), _CHUNK_BYTES):
        total += len(inflater.decompress(data[start : start + _CHUNK_BYTES]))
        if total > MAX_UNPACKED_BYTES:
            return False
    return True
