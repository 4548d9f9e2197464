"""The manual's Python examples run, and its configs build."""

import re

import pytest
import spacy

from .helpers import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_print_what_they_say(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    code = "\n".join(blocks(page, "python"))
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^# => (.*)", code, re.MULTILINE)


@pytest.mark.parametrize("text", [text for page in PAGES for text in blocks(page, "ini")])
def test_configs_build(text):
    config = spacy.util.load_config_from_str(text)
    names = list(config["components"])
    config["nlp"] = {"lang": "en", "pipeline": names}
    assert spacy.util.load_model_from_config(config, auto_fill=True).pipe_names == names


def test_every_setting_is_documented():
    manual = (ROOT / "docs" / "configuration.md").read_text(encoding="utf-8")
    for factory in ("anchor_region", "nested_transition"):
        config = spacy.blank("en")
        config.add_pipe(factory)
        filled = spacy.util.load_model_from_config(config.config, auto_fill=True).config
        component = filled["components"][factory]
        model = component["model"]
        names = {*component, *model, *model["tok2vec"], *model["encoder"]}
        assert [n for n in names - {"@architectures", "factory"} if f"`{n}`" not in manual] == []
