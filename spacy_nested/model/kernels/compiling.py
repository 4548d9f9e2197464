"""Compiles kernels with Numba, and keeps them on disk in a way that cannot stop a prediction.

Importing Numba is slow, so modules with kernels are imported only when a kernel is about to run.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba

# Sums may be reordered, so that loops are vectorized. Infinity and NaN keep their meaning.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    "error_model": "numpy",
    "nogil": True,
}


def subroutine(function: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a function that only kernels call. It is compiled into each of them."""
    options = {**_OPTIONS, "no_cfunc_wrapper": True}
    return numba.njit(**options)(function)


class kernel:
    """Mark a function that Python calls. It is compiled on first use, and cached on disk.

    Numba would run a damaged cache file as machine code, so a checksum lies beside the files.
    If the cache is damaged, full or read-only, the kernel is compiled again.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._uncached = numba.njit(**_OPTIONS)(function)
        self._name = f"{Path(function.__code__.co_filename).stem}.{function.__name__}"
        self._n_signatures = 0
        self._cached: Any = None
        with suppress(OSError, RuntimeError):  # Numba raises RuntimeError if no folder is writable.
            cached = numba.njit(cache=True, **_OPTIONS)(function)
            self._folder = Path(cached.stats.cache_path)
            self._delete_damaged_files()
            self._cached = cached

    def __call__(self, *arguments: Any) -> Any:
        cached = self._cached
        if cached is None:
            return self._uncached(*arguments)
        try:
            result = cached(*arguments)
        except Exception:
            # The cache fails before the kernel runs. Any other error is raised again below.
            self._cached = None
            return self._uncached(*arguments)
        if len(cached.overloads) != self._n_signatures:
            self._n_signatures = len(cached.overloads)
            if cached.stats.cache_misses:
                with suppress(OSError):
                    self._checksum_path.write_bytes(self._checksum())
        return result

    @property
    def _checksum_path(self) -> Path:
        return self._folder / f"{self._name}.sha256"

    def _files(self) -> list[Path]:
        return sorted(self._folder.glob(f"{self._name}-*.nb?"))

    def _checksum(self) -> bytes:
        return hashlib.sha256(b"".join(file.read_bytes() for file in self._files())).digest()

    def _delete_damaged_files(self) -> None:
        if not self._checksum_path.exists() or self._checksum_path.read_bytes() != self._checksum():
            for file in self._files():
                file.unlink(missing_ok=True)
