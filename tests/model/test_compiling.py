"""The choice of path, and the cache of compiled kernels."""

import gc
import os
import runpy
import tempfile
import time
from threading import current_thread
from types import SimpleNamespace
from unittest.mock import MagicMock

import numba
import pytest
import torch

from spacy_nested.model.kernels import backend, cache, compiling
from spacy_nested.model.layers.products import make_buffer

from ..helpers import run_python

SERVER = """
import multiprocessing, sys, time
import spacy_nested
from spacy_nested.model.kernels import backend

def serve(nlp):
    loader, answers = backend._get_loader("regions"), []
    while len(answers) < 2:
        if loader.is_ready or not answers:
            doc = nlp("She met the mayor of Paris.")
            answers.append([(span.text, span.label_) for span in doc.spans["nested"]])
        nlp("Lyon")
        time.sleep(0.05)
    kernel = sys.modules["spacy_nested.model.kernels.regions"].find_mentions
    assert answers[0] and answers[0] == answers[1]
    assert kernel.stats.cache_hits and not kernel.stats.cache_misses

if __name__ == "__main__":
    nlp = spacy_nested.load("general")
    assert nlp("The mayor of Lyon met them. " * 2000).spans["nested"]
    assert "numba" not in sys.modules, "The long text waited for the kernels."
    for method in set(multiprocessing.get_all_start_methods()) & {"fork", "spawn"}:
        worker = multiprocessing.get_context(method).Process(target=serve, args=[nlp], daemon=True)
        worker.start()
        worker.join(500)
        assert worker.exitcode == 0, method
    serve(nlp)
"""


@pytest.fixture
def fresh_kernel(tmp_path, monkeypatch):
    """Makes the same kernel again and again, as one new process after another would."""
    monkeypatch.setattr(compiling, "find_folder", lambda: tmp_path / "cache")
    (tmp_path / "doubling.py").write_text("def double(x: int):\n    return 2 * x\n")
    function = runpy.run_path(tmp_path / "doubling.py", run_name=__name__)["double"]
    return lambda: compiling.kernel(function)


@pytest.fixture
def world(monkeypatch):
    """Stands in for the cache and the child, in a process that has not yet predicted."""
    world = SimpleNamespace(is_filled=False, exit_code=None, children=[], threads=[])

    def start(module):
        world.children.append(module)
        return MagicMock(poll=lambda: world.exit_code)

    monkeypatch.setattr(cache, "compile_in_child", start)
    monkeypatch.setattr(cache, "compile_here", lambda _: world.threads.append(current_thread()))
    monkeypatch.setattr(cache, "is_filled", lambda _: world.is_filled)
    monkeypatch.setattr(backend, "_may_wait", False)
    backend._get_loader.cache_clear()
    yield world
    backend._get_loader.cache_clear()


def choose(n_tokens, dtype=torch.float32, is_train=False):
    weight = torch.zeros(1, dtype=dtype)
    return backend.choose_kernels(weight, "regions", n_tokens=n_tokens, is_train=is_train)


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_replaced(fresh_kernel, tmp_path, suffix):
    setting = numba.config.CACHE_DIR
    assert fresh_kernel()(2) == 4
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(file.read_bytes()[:100])
    for expected in (False, False, True):
        compiled = fresh_kernel()
        assert (compiled(2), bool(compiled.stats.cache_hits)) == (4, expected)
    assert setting == numba.config.CACHE_DIR


def test_a_full_disk_only_costs_time(fresh_kernel, monkeypatch):
    def refuse(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.replace", refuse)
    assert fresh_kernel()(2) == 4


def test_a_cache_folder_that_cannot_be_made_gives_way_to_a_temporary_one(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "file"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    assert cache.find_folder.__wrapped__().parent == tmp_path
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "file"))
    assert cache.find_folder.__wrapped__() is None


def test_short_calls_wait_for_no_compiler_and_leave_the_cache_to_a_thread(world):
    assert not any(choose(20) for _ in range(50)) and not world.children
    assert not any(choose(20) for _ in range(500)) and not choose(10**6)
    assert (world.children, world.threads) == (["regions"], [])
    world.is_filled = True
    choose(20)
    (reader := backend._get_loader("regions")._reader).join()
    assert choose(20) and world.threads == [reader] and gc.isenabled()
    assert not choose(10**6, torch.float64)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_waits_until_the_cache_is_read(world, monkeypatch):
    monkeypatch.setattr(cache, "compile_here", lambda _: time.sleep(0.3))
    world.is_filled = True
    while backend._get_loader("regions")._reader.ident is None:
        choose(1000)
    if not (child := os.fork()):
        os._exit(0 if backend._get_loader("regions").is_ready else 1)
    assert os.waitpid(child, 0)[1] == 0


def test_a_long_batch_reads_a_filled_cache_at_once(world):
    world.is_filled = True
    assert choose(20_000) and not world.children


def test_only_a_long_batch_compiles_if_the_child_fails(world):
    world.exit_code = 1
    assert not any(choose(20) for _ in range(200))
    assert choose(20_000) and world.threads == [current_thread()]


def test_a_process_that_trains_predicts_with_the_kernels(world):
    assert choose(10, is_train=True) and choose(10) and not world.children


def test_the_child_ends_when_its_parent_does(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "find_folder", lambda: tmp_path)
    with cache.compile_in_child("regions") as child:
        child.stdin.close()  # The system does this when the parent ends.
        assert child.wait(60) == 0
    assert not cache.is_filled("regions")


@pytest.mark.slow
def test_with_an_empty_cache_no_forked_or_spawned_server_compiles(tmp_path):
    (tmp_path / "server.py").write_text(SERVER)
    run_python(tmp_path / "server.py", NUMBA_CACHE_DIR=str(tmp_path / "cache"))


def test_a_buffer_is_used_again_only_when_no_view_of_it_is_left():
    view = torch.from_numpy(make_buffer(1001, 37))[5:]
    address = view.data_ptr() - 5 * 37 * 4
    assert address % 64 == 0 and make_buffer(1001, 37).ctypes.data != address
    del view
    assert make_buffer(1000, 37).ctypes.data == address
