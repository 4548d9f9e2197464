"""The manual's recipe, on a real local Ray."""

import re

import pytest
import srsly

from .helpers import ROOT, TEXTS, run_python

pytest.importorskip("ray.data")
parquet = pytest.importorskip("pyarrow.parquet")

START = """
import ray
ray.init(address="local", num_cpus=3, include_dashboard=False, _node_ip_address="127.0.0.1",
         object_store_memory=200_000_000)
"""
LOCAL = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


@pytest.mark.slow
def test_the_recipe_gives_what_annotate_gives(nested, tmp_path):
    texts = ["", *TEXTS, "The daughter of the old doctor met Zoë 😀 in London."] * 3
    srsly.write_jsonl(tmp_path / "texts.jsonl", [{"id": i, "text": t} for i, t in enumerate(texts)])
    (recipe,) = re.findall(r"```py\n(.*?)```", (ROOT / "docs" / "scale.md").read_text(), re.DOTALL)
    run_python("-c", START + recipe, cwd=tmp_path, **LOCAL)
    rows = sorted(parquet.read_table(tmp_path / "annotated").to_pylist(), key=lambda row: row["id"])

    nested("annotate", tmp_path / "texts.jsonl", "-o", tmp_path / "expected.jsonl")
    expected = list(srsly.read_jsonl(tmp_path / "expected.jsonl"))
    assert any(record["spans"] for record in expected)
    for span in (span for record in expected for span in record["spans"]):
        span["score"] = pytest.approx(span["score"], abs=2e-4)
    assert rows == [{**record, "spans_error": None} for record in expected]


def test_a_bad_row_keeps_its_place():
    from spacy_nested.ray import AnnotateBatch

    annotate = AnnotateBatch("fiction", column="body", max_length=20)
    rows = annotate({"body": [None, "The king sat.", "x" * 21], "spans": [1, 2, 3]}).to_pylist()
    assert [row["spans"] and row["spans"][0]["label"] for row in rows] == [None, "PER", None]
    assert "not a string" in rows[0]["spans_error"] and "max_length" in rows[2]["spans_error"]
    with pytest.raises(ValueError, match=r"no column 'body', only \['text'\]"):
        annotate({"text": ["a"]})
