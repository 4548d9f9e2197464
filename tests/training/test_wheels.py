"""`nested package`."""

import site
import venv
import zipfile
from importlib import metadata
from pathlib import Path

import pytest

from ..helpers import ROOT, run_python

# This loads the pipeline with no import, and then packages it again from the installed plugin.
IN_SECOND_ENVIRONMENT = """
import spacy
doc = spacy.load("en_My_Model")("The son of the old doctor sailed."); print(doc.spans)
from spacy.cli import app
import spacy_nested.cli
print(spacy_nested.__file__)
app("nested package en_My_Model --name again -o again".split())
"""


def unpack(path):
    with zipfile.ZipFile(path) as wheel:
        return {name: wheel.read(name) for name in wheel.namelist() if "RECORD" not in name}


@pytest.mark.slow
def test_the_wheels_install_elsewhere_and_can_be_built_again_there(nested, tmp_path):
    result = nested(
        "package", "fiction", "--name", "en_My_Model", "--version", "1.2", "-o", tmp_path
    )
    assert 'spacy.load("en_My_Model")' in result.stdout
    pipeline, plugin = sorted(tmp_path.glob("*-py3-none-any.whl"))
    with zipfile.ZipFile(pipeline) as wheel:
        assert b"Bamman" in wheel.read("en_my_model-1.2.dist-info/licenses/LICENSES_SOURCES")
        info = wheel.read("en_my_model-1.2.dist-info/METADATA").decode()
    assert "Requires-Dist: spacy-nested" in info and "License: CC BY" in info

    # The new environment borrows the dependencies. Their folder's own .pth files, through which
    # the checkout is installed, are not read.
    venv.create(tmp_path / "env")
    python = tmp_path / "env/bin/python"
    install = ["install", "--no-deps", "--no-index", "--no-compile", pipeline, plugin]
    run_python("-m", "pip", "--python", python, *install, cwd=tmp_path, PYTHONPATH="")
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text("\n".join(site.getsitepackages()))
    (installed,) = metadata.distributions(name="spacy-nested", path=[str(packages)])
    original = metadata.distribution("spacy-nested")
    assert set(installed.entry_points) == set(original.entry_points)
    assert installed.requires == original.requires
    data = (path for path in (ROOT / "spacy_nested").rglob("*") if "__pycache__" not in path.parts)
    assert all((packages / path.relative_to(ROOT)).exists() for path in data)

    output = run_python(
        "-c", IN_SECOND_ENVIRONMENT, python=python, cwd=tmp_path, PYTHONPATH=""
    ).stdout
    assert "the old doctor" in output and str(packages) in output
    assert unpack(tmp_path / "again" / plugin.name) == unpack(plugin)


@pytest.mark.parametrize(
    ("options", "message"),
    [("--name my-model", "underscores"), ("--name a --version new", "not a version")],
)
def test_a_bad_name_or_version_gets_the_fix(nested, tmp_path, options, message):
    pipeline = ROOT / "tests/released/format-1/anchor_region"
    assert message in nested("package", pipeline, "-o", tmp_path / "d", *options.split()).stderr
    assert not Path(tmp_path, "d").exists()
