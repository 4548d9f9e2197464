"""Manages the folder of a training run, so that its pipelines survive a kill at any moment."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import srsly
from filelock import FileLock, Timeout
from spacy.util import dict_to_dot, load_config
from thinc.api import Config

_MARKER = ".nested-run"


@dataclass(frozen=True)
class RunFolder:
    """Names the paths in a run's folder. The run has finished once `report` exists."""

    path: Path

    @property
    def config(self) -> Path:
        return self.path / "config.cfg"

    @property
    def data(self) -> Path:
        return self.path / "data"

    @property
    def best(self) -> Path:
        return self.path / "model-best"

    @property
    def last(self) -> Path:
        return self.path / "model-last"

    @property
    def report(self) -> Path:
        return self.path / "report.json"

    @property
    def page(self) -> Path:
        return self.path / "report.html"

    @property
    def has_checkpoint(self) -> bool:
        return self.last.exists()

    @contextmanager
    def claim(self, *, resume: bool) -> Iterator[None]:
        """Lock the folder for this process, or fail if training there would destroy anything."""
        outputs = (self.config, self.data, self.best, self.last, self.report, self.page)
        taken = [output for output in outputs if output.exists()]
        if taken and not (self.path / _MARKER).exists():
            raise ValueError(f"Training would replace {taken[0]}. Choose another folder with -o.")
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            # The lock is one object for each path, so a caller that holds it may claim again.
            lock = FileLock(self.path / ".lock", is_singleton=True).acquire(timeout=0)
        except Timeout:
            raise ValueError(
                f"Another process is training in {self.path}. Wait for it, or choose another "
                "folder with -o."
            ) from None
        with lock:
            (self.path / _MARKER).touch()
            for pipeline in (self.best, self.last):
                _recover(pipeline)
            if (self.has_checkpoint or self.best.exists()) and not resume:
                advice = "" if self.report.exists() else "Continue it with --resume. "
                raise ValueError(
                    f"{self.path} already holds a run. {advice}For a new run, choose another "
                    "folder with -o."
                )
            yield

    def require_same_config(self, config: Config) -> None:
        """Fail unless the run began with these settings. The corpus may have moved since."""
        before, now = dict_to_dot(load_config(self.config)), dict_to_dot(config)
        for key in sorted({*before, *now} - {"paths.train", "paths.dev"}):
            if before.get(key) != now.get(key):
                raise ValueError(
                    f"The run in {self.path} began with {key} = {before.get(key)}, and now it is "
                    f"{now.get(key)}. Resume with the same options, or start in another folder."
                )


def read_progress(pipeline: Path) -> dict[str, Any]:
    """Read the step at which a checkpoint was saved, and its score if it was evaluated."""
    return srsly.read_json(pipeline / "meta.json")["progress"]


def replace_folder(target: Path, write: Callable[[Path], object]) -> None:
    """Have `write` fill a new folder, and put that in the target's place once it is whole."""
    partial, earlier = _temporary_paths(target)
    _recover(target)
    write(partial)
    if target.exists():
        target.rename(earlier)
    partial.rename(target)
    shutil.rmtree(earlier, ignore_errors=True)


def _recover(target: Path) -> None:
    """Undo a `replace_folder` that was interrupted."""
    partial, earlier = _temporary_paths(target)
    if earlier.exists() and not target.exists():
        earlier.rename(target)
    for spare in (partial, earlier):
        shutil.rmtree(spare, ignore_errors=True)


def _temporary_paths(target: Path) -> tuple[Path, Path]:
    return target.with_name(f".{target.name}.partial"), target.with_name(f".{target.name}.earlier")
