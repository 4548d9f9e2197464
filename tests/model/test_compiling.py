"""The choice of path, and the cache of compiled kernels."""

import runpy
from pathlib import Path

import numba
import pytest
import torch

from spacy_nested.model.kernels import backend
from spacy_nested.model.kernels.compiling import kernel


@pytest.fixture
def fresh_kernel(tmp_path, monkeypatch):
    """Makes the same kernel again and again, as one new process after another would."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "doubling.py").write_text("def double(x):\n    return 2 * x\n")
    function = runpy.run_path(tmp_path / "doubling.py", run_name=__name__)["double"]
    return lambda: kernel(function)


def was_loaded(compiled):
    return bool(compiled._cached.stats.cache_hits)


@pytest.mark.parametrize("suffix", ["nbi", "nbc", "sha256"])
def test_a_damaged_cache_is_replaced(fresh_kernel, tmp_path, suffix):
    assert fresh_kernel()(2) == 4
    (file,) = tmp_path.rglob(f"*.{suffix}")
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 255
    file.write_bytes(data)
    for expected in (False, True):
        compiled = fresh_kernel()
        assert (compiled(2), was_loaded(compiled)) == (4, expected)


def test_a_full_disk_only_costs_time(fresh_kernel, monkeypatch):
    def refuse(*_, **__):
        raise OSError(28, "No space left on device")

    compiled = fresh_kernel()
    monkeypatch.setattr("os.replace", refuse)
    monkeypatch.setattr(Path, "write_bytes", refuse)
    assert [compiled(2), compiled(3)] == [4, 6]


def test_prediction_changes_to_the_kernels_after_enough_work(monkeypatch):
    monkeypatch.setattr(backend, "_work_done", 0)
    weight = torch.zeros(1)
    assert backend.choose_kernels(weight, n_tokens=10, is_train=True)
    choices = [backend.choose_kernels(weight, n_tokens=20, is_train=False) for _ in range(200)]
    assert choices == sorted(choices) and not choices[0] and choices[-1]
    assert not backend.choose_kernels(weight.double(), n_tokens=10**6, is_train=False)
