"""Finds out what a kill at each point where a file is written would leave on disk."""

import builtins
import io
import os
import shutil
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

CHANGES = [(os, name) for name in ("rename", "replace", "unlink", "rmdir", "mkdir")]


def after_each_kill(run, folder):
    """Call `run` once, then put `folder` in each state that a kill could have left, and yield.

    A killed process cleans nothing up, so its folder is as it was just before its next change.
    A file that `open` has let grow is also cut at two places. States that differ only within
    a .partial file or folder count as one. Each yield lists the paths, for a failure's message.
    """
    folder, states, opened, busy = Path(folder).resolve(), [], set(), []

    def note_state():
        busy.append(True)
        state = read_state(folder)
        before = states[-1] if states else {}
        for path, data in state.items():
            size = len(before.get(path) or b"")
            if folder / path in opened and len(data) > size:
                cuts = (size, (size + len(data)) // 2)
                states.extend({**state, path: data[:cut]} for cut in cuts)
        states.append(state)
        busy.clear()

    def watched(function, is_open):
        def call(*args, **options):
            mode = args[1] if len(args) > 1 else options.get("mode", "r")
            if not busy and (not is_open or set(mode) & set("wax+")):
                note_state()
                if is_open and not isinstance(args[0], int):
                    opened.add(Path(args[0]).resolve())
            return function(*args, **options)

        return call

    note_state()
    with ExitStack() as stack:
        for module, name in (*CHANGES, (io, "open"), (builtins, "open")):
            stack.enter_context(
                patch.object(module, name, watched(getattr(module, name), name == "open"))
            )
        run()
    note_state()
    for state in {outline(state): state for state in states}.values():
        for path in folder.iterdir() if folder.exists() else ():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        for path, data in state.items():
            folder.mkdir(exist_ok=True)
            (folder / path).mkdir() if data is None else (folder / path).write_bytes(data)
        yield list(map(str, state))


def read_state(folder):
    """Map each path under a folder to its bytes, or to None for a folder."""
    paths = sorted(Path(folder).rglob("*"))
    return {p.relative_to(folder): None if p.is_dir() else p.read_bytes() for p in paths}


def outline(state):
    return frozenset(
        (path, None if path.suffix == ".partial" else data)
        for path, data in state.items()
        if not any(parent.suffix == ".partial" for parent in path.parents)
    )
