"""Builds the wheel of a trained pipeline, and the plugin's wheel from its installed files."""

import base64
import csv
import hashlib
import io
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from importlib import metadata
from pathlib import Path
from typing import Any

import srsly
from packaging.version import InvalidVersion, Version
from spacy.cli.package import package

_PLUGIN = Path(__file__).parent.parent
_WHEEL = "Wheel-Version: 1.0\nGenerator: spacy-nested\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
# These files describe one installation, and so do not belong in a wheel.
_OF_INSTALLER = {"INSTALLER", "RECORD", "REQUESTED", "WHEEL", "direct_url.json", "uv_cache.json"}


def build_wheels(pipeline: Path, output: Path, *, name: str, version: str) -> list[Path]:
    """Write the pipeline's wheel and the plugin's to the folder `output`. Nothing is downloaded."""
    with tempfile.TemporaryDirectory() as scratch:
        wheels = [
            _build_pipeline_wheel(pipeline, Path(scratch), name, version),
            _build_plugin_wheel(Path(scratch)),
        ]
        output.mkdir(parents=True, exist_ok=True)
        return [Path(shutil.move(wheel, output / wheel.name)) for wheel in wheels]


def _build_pipeline_wheel(pipeline: Path, scratch: Path, name: str, version: str) -> Path:
    meta: Any = srsly.read_json(pipeline / "meta.json")
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*", name):
        raise ValueError(
            f"--name {name!r} cannot name a Python package. Use ASCII letters, digits and single "
            "underscores, and begin with a letter."
        )
    try:
        version = str(Version(version))
    except InvalidVersion:
        raise ValueError(f"--version {version!r} is not a version. Give one like 1.0.0.") from None
    name = name.removeprefix(f"{meta['lang']}_")
    package(pipeline, scratch, name=name, version=version, create_sdist=False)
    (project,) = scratch.iterdir()
    # setuptools puts a file of this name among the wheel's licences.
    if meta.get("sources") and not (project / "LICENSES_SOURCES").exists():
        (project / "LICENSES_SOURCES").write_text(_list_sources(meta["sources"]), encoding="utf-8")
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    command = [sys.executable, "-X", "utf8", "-c", build]
    result = subprocess.run(command, cwd=project, capture_output=True, encoding="utf-8")
    if result.returncode:
        raise ValueError(f"setuptools could not build the wheel of {pipeline}:\n{result.stderr}")
    (wheel,) = (project / "dist").glob("*.whl")
    return wheel


def _list_sources(sources: list[dict[str, str] | str]) -> str:
    entries = (source if isinstance(source, dict) else {"name": source} for source in sources)
    blocks = ("".join(f"{key}: {value}\n" for key, value in entry.items()) for entry in entries)
    return "\n".join(["This pipeline derives from the following works.\n", *blocks])


def _build_plugin_wheel(scratch: Path) -> Path:
    """Pack the imported package with the metadata that its installation recorded."""
    found = metadata.distributions(name="spacy-nested")
    installed = next((dist for dist in found if dist.read_text("METADATA")), None)
    if installed is None or not installed.files:
        raise ValueError("spacy-nested is imported but not installed. Install it with pip first.")
    info = f"spacy_nested-{installed.version}.dist-info"
    files = {
        file.relative_to(_PLUGIN.parent).as_posix(): file.read_bytes()
        for file in sorted(_PLUGIN.rglob("*"))
        if file.is_file() and "__pycache__" not in file.relative_to(_PLUGIN).parts
    }
    for file in installed.files:
        if file.parts[0] == info and file.name not in _OF_INSTALLER:
            files[file.as_posix()] = file.read_binary()
    files[f"{info}/WHEEL"] = _WHEEL.encode()

    record = io.StringIO()
    rows = [(path, _hash(data), len(data)) for path, data in files.items()]
    csv.writer(record, lineterminator="\n").writerows([*rows, (f"{info}/RECORD", "", "")])
    files[f"{info}/RECORD"] = record.getvalue().encode()
    wheel = scratch / f"spacy_nested-{installed.version}-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for path, data in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return wheel


def _hash(data: bytes) -> str:
    return "sha256=" + base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
