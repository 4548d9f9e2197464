"""Finds the folder of compiled kernels, and fills it in a child process.

A thread would not do, because Numba holds Python's global lock for the seconds that it compiles.
"""

import atexit
import functools
import hashlib
import os
import shutil
import sys
import tempfile
from contextlib import suppress
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen

# The child skips the package's `__init__`, which imports spaCy and torch. It ends with its parent,
# which holds the other end of its standard input, and what it has compiled by then is kept.
_CHILD = """
import importlib.util, os, sys, threading
folder, module, *sys.path = sys.argv[1:]
threading.Thread(target=lambda: (os.read(0, 1), os._exit(0)), daemon=True).start()
package = importlib.util.find_spec("spacy_nested")
sys.modules[package.name] = importlib.util.module_from_spec(package)
import filelock, pathlib, spacy_nested.model.kernels.cache as cache
cache.find_folder = lambda: pathlib.Path(folder)
with filelock.FileLock(pathlib.Path(folder, "lock")):
    cache.compile_here(module)
"""


@functools.cache
def find_folder() -> Path | None:
    """Give a writable folder for this code on this processor, or None if there is none."""
    from llvmlite import binding

    # Numba itself would miss a change to a subroutine in another file than the kernel's.
    sources = [(str(path), path.stat().st_mtime) for path in Path(__file__).parent.glob("*.py")]
    processor = binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    key = repr((sorted(sources), processor, sys.version, version("numba")))
    with suppress(OSError, RuntimeError):  # A user without a home folder gets a RuntimeError.
        base = Path(os.environ.get("NUMBA_CACHE_DIR") or Path.home() / ".cache").absolute()
        folder = base / "spacy-nested" / hashlib.sha256(key.encode()).hexdigest()[:16]
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        return folder
    with suppress(OSError):
        folder = Path(tempfile.mkdtemp(prefix="spacy-nested-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        return folder
    return None


def is_filled(decoder_module: str) -> bool:
    folder = find_folder()
    return folder is not None and os.path.exists(folder / f"{decoder_module}.done")


def compile_here(decoder_module: str) -> None:
    """Compile or read the kernels that prediction needs, given the module for the algorithm."""
    for name in ("matmul", "pooling", "lstm_prediction", "heads", decoder_module):
        import_module(f".{name}", __package__)
    if folder := find_folder():
        with suppress(OSError):
            (folder / f"{decoder_module}.done").touch()


def compile_in_child(decoder_module: str) -> Popen | None:
    """Start a process that fills the cache, or give None if that cannot be done."""
    if (folder := find_folder()) and sys.executable and not getattr(sys, "frozen", False):
        command = [sys.executable, "-P", "-c", _CHILD, str(folder), decoder_module, *sys.path]
        with suppress(OSError):
            # In its own session, the child is spared an interrupt that its parent survives.
            return Popen(
                command, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True
            )
    return None
