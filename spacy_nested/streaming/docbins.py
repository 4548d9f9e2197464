"""Reads and writes a DocBin a slice at a time. spaCy's own class holds all of one in memory.

A DocBin is a compressed MessagePack map. Apart from its strings, each of its large values is
either an array with an entry for each Doc, or a block of bytes with a run for each.
"""

import struct
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, Any

import numpy
import srsly
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab
from srsly.msgpack import Packer, Unpacker

_BLOCKS = ("lengths", "tokens", "spaces")
_ARRAYS = ("cats", "flags", "span_groups", "user_data")
# By its first byte, how many more give the size of a block.
_SIZE_BYTES = {b"\xc4": 1, b"\xc5": 2, b"\xc6": 4}
_SLICE_DOCS = 100
_CHUNK_BYTES = 1 << 16


def read_docs(path: Path, vocab: Vocab) -> Iterator[Doc]:
    with TemporaryDirectory() as scratch, ExitStack() as stack:
        inflated = Path(scratch, "inflated")
        _inflate(path, inflated)
        small, places = _index(inflated, vocab)
        streams = {key: stack.enter_context(inflated.open("rb")) for key in places}
        for key, (offset, _) in places.items():
            streams[key].seek(offset)
        arrays = {key: _unpacker(streams[key]) for key in _ARRAYS if key in places}
        n_docs = places["lengths"][1] // 4
        for start in range(0, n_docs, _SLICE_DOCS):
            n = min(_SLICE_DOCS, n_docs - start)
            lengths = streams["lengths"].read(4 * n)
            n_tokens = int(numpy.frombuffer(lengths, "int32").sum())
            piece = {
                **small,
                **{key: [array.unpack() for _ in range(n)] for key, array in arrays.items()},
                "lengths": lengths,
                "tokens": streams["tokens"].read(8 * n_tokens * len(small["attrs"])),
                "spaces": streams["spaces"].read(n_tokens),
                "strings": [],
            }
            yield from (
                DocBin().from_bytes(zlib.compress(srsly.msgpack_dumps(piece), 0)).get_docs(vocab)
            )


class DocBinWriter(ExitStack):
    """Joins serialized DocBins that have the default attributes and store user data."""

    def __init__(self) -> None:
        super().__init__()
        keys = (*_BLOCKS, *_ARRAYS)
        self._spools = {key: self.enter_context(TemporaryFile()) for key in keys}  # noqa: SIM115
        self._strings: set[str] = set()
        self._n_docs = 0
        self._packer = Packer(use_bin_type=True)

    def add(self, data: bytes) -> None:
        piece = srsly.msgpack_loads(zlib.decompress(data))
        assert isinstance(piece, dict)
        self._strings.update(piece["strings"])
        self._n_docs += len(piece["cats"])
        for key in _BLOCKS:
            self._spools[key].write(piece[key])
        for key in _ARRAYS:
            self._spools[key].writelines(map(self._packer.pack, piece[key]))
        if self._spools["tokens"].tell() >= 1 << 32:
            raise OverflowError("a DocBin holds at most 4 GB of tokens")

    def write(self, output: IO[bytes]) -> None:
        deflater = zlib.compressobj()
        for chunk in self._chunks():
            output.write(deflater.compress(chunk))
        output.write(deflater.flush())

    def _chunks(self) -> Iterator[bytes]:
        pack, empty = self._packer.pack, DocBin()
        small = {"version": empty.version, "attrs": empty.attrs, "strings": sorted(self._strings)}
        yield self._packer.pack_map_header(len(small) + len(self._spools))
        yield from (pack(key) + pack(value) for key, value in small.items())
        for key, spool in self._spools.items():
            yield pack(key)
            if key in _BLOCKS:
                yield struct.pack(">cI", b"\xc6", spool.tell())
            else:
                yield self._packer.pack_array_header(self._n_docs)
            spool.seek(0)
            while chunk := spool.read(_CHUNK_BYTES):
                yield chunk


def _inflate(path: Path, target: Path) -> None:
    inflater = zlib.decompressobj()
    with path.open("rb") as source, target.open("wb") as sink:
        while chunk := source.read(_CHUNK_BYTES // 16):
            sink.write(inflater.decompress(chunk))
    if not inflater.eof:
        raise ValueError("it is cut short")


def _index(path: Path, vocab: Vocab) -> tuple[dict[str, Any], dict[str, tuple[int, int]]]:
    """The small values, and the offset and size of each large one. Strings go to the vocab."""
    small, places = {}, {}
    with path.open("rb") as stream:
        base, unpacker = 0, _unpacker(stream)
        for _ in range(unpacker.read_map_header()):
            key = unpacker.unpack()
            if key in _BLOCKS:
                stream.seek(base + unpacker.tell())
                size = int.from_bytes(stream.read(_SIZE_BYTES[stream.read(1)]), "big")
                places[key] = stream.tell(), size
                base, unpacker = stream.seek(size, 1), _unpacker(stream)
            elif key in _ARRAYS:
                size = unpacker.read_array_header()
                places[key] = base + unpacker.tell(), size
                for _ in range(size):
                    unpacker.skip()
            elif key == "strings":
                for _ in range(unpacker.read_array_header()):
                    vocab.strings.add(unpacker.unpack())
            else:
                small[key] = unpacker.unpack()
    return small, places


def _unpacker(stream: IO[bytes]) -> Unpacker:
    return Unpacker(stream, raw=False, read_size=_CHUNK_BYTES, max_buffer_size=2**31 - 1)
