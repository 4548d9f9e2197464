"""`nested package`."""

import venv
import zipfile
from importlib import metadata
from pathlib import Path

import numpy
import pytest
import spacy
from spacy.strings import hash_string

import spacy_nested
from spacy_nested.component.bridge import get_shim

from ..helpers import ROOT, run_python
from .conftest import write_jsonl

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
    assert (
        f"Requires-Dist: spacy-nested>={spacy_nested.__version__}\n" in info
        and "License: CC BY" in info
    )

    # The new environment borrows the dependencies. Their folder's own .pth files, through which
    # the checkout is installed, are not read.
    venv.create(tmp_path / "env")
    python = tmp_path / "env/bin/python"
    install = ["install", "--no-deps", "--no-index", "--no-compile", pipeline, plugin]
    run_python("-m", "pip", "--python", python, *install, cwd=tmp_path, PYTHONPATH="")
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(str(Path(spacy.__file__).parents[1]))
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


SECRETS = ["zr.okonedo@clinic.example", "Quillfeather", "MRN77310452"]


@pytest.mark.slow
@pytest.mark.parametrize("start", ["vectors", "from", "transformer"])
def test_a_wheel_holds_no_word_of_the_texts_and_no_path(nested, export, tmp_path, start, request):
    secret = "Write to {} about [PER {}], record {}".format(*SECRETS)
    data = write_jsonl(tmp_path / "patients.jsonl", [secret, "So [PER Anna] wrote."])
    if start == "transformer":
        name = request.getfixturevalue("tiny_bert")
        options = ["--preset", "transformer", "--components.transformer.model.name", name]
    else:
        source = spacy.load(ROOT / "tests/released/format-2/anchor_region")
        source(secret)
        if start == "vectors":
            source.vocab.set_vector(SECRETS[1], numpy.ones(4, dtype="float32"))
        source.to_disk(tmp_path / "source")
        options = [f"--{start}", tmp_path / "source", "--lang", source.lang]
    nested(
        "train", data, "--dev", export, "-o", tmp_path / "run", *options, "--training.max_steps=2"
    )
    nested("package", tmp_path / "run/model-best", "--name", "a", "-o", "dist")
    saved = b"".join(x.read_bytes() for x in Path("run").glob("model-*/**/*") if x.is_file())
    for content in (saved, b"".join(unpack(next(Path("dist").glob("*_a-*"))).values())):
        for text in (*SECRETS, tmp_path.parent.name, "train.spacy"):
            assert text.lower().encode() not in content.lower()
    nlp = spacy.load("run/model-best")
    assert "nested" in nlp(secret).spans and nlp.vocab.has_vector(SECRETS[1]) == (
        start == "vectors"
    )


@pytest.mark.slow
def test_a_pipeline_of_an_earlier_release_is_cleaned(nested, tmp_path):
    def list_words(nlp):
        shapes = get_shim(nlp.get_pipe("anchor_region").model).ensemble.shapes
        hashes = (x % 2**64 for x in shapes["word_hashes"].tolist())
        return dict(zip(hashes, shapes["word_counts"].tolist(), strict=True))

    old = spacy.load(folder := ROOT / "tests/released/format-2/anchor_region")
    counts = list_words(old)
    rare = [
        word for word in old.vocab.strings if len(word) > 5 and counts.get(hash_string(word), 3) < 3
    ]
    result = nested("package", folder, "--name", "a", "-o", tmp_path)
    assert f"rarely: {sum(n < 3 for n in counts.values())}" in result.stdout
    with zipfile.ZipFile(next(tmp_path.glob("*_a-*.whl"))) as wheel:
        wheel.extractall(tmp_path)
    new = spacy.load(place := next(tmp_path.glob("*_a/*_a-0.1.0")))
    assert list_words(new) == {word: n for word, n in counts.items() if n >= 3}
    strings = (place / "vocab/strings.json").read_text()
    assert rare and not any(word in strings for word in rare)
