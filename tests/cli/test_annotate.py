import spacy

from ..helpers import TEXTS, initialized, learn


def test_a_pipelines_mentions_are_printed_as_a_tree(nested, tmp_path):
    nlp, examples = initialized("anchor_region", ["We met [PER the mayor of [GPE Lyon]]."])
    learn(nlp, examples)
    nlp.to_disk(tmp_path)
    output = nested("annotate", "--model", tmp_path, "--text", "We met the mayor\nof Lyon.").output
    assert [line.split("  (")[0] for line in output.splitlines()] == [
        "PER the mayor of Lyon",
        "└─ GPE Lyon",
    ]


def test_an_empty_text_is_fine(nested):
    result = nested("annotate", "--text", "")
    assert (result.exit_code, result.output) == (0, "No mentions found.\n")


def test_unusable_input_is_explained(nested, tmp_path):
    def error(*options, text=TEXTS[0]):
        result = nested("annotate", "--text", text, *options)
        assert result.exit_code == 1
        return result.stderr

    assert "not valid Unicode" in error(text="a \udcff")
    assert "Raise --max-length" in error("--max-length", 3)
    assert "not both" in error(tmp_path)
    assert "must end in .jsonl, .spacy or .html" in error("-o", "out.csv")
    assert "from one process" in error("--gpu-id", 0, "--n-process", 2)
    assert "--gpu-id 99" in error("--gpu-id", 99)
    assert "pass a text with --text" in nested("annotate", "Some text.").stderr
    assert "Cannot load the pipeline" in error("--model", tmp_path / "absent")
    nlp = spacy.blank("en")
    nlp.to_disk(tmp_path)
    assert "has no spacy-nested component" in error("--model", tmp_path)
    nlp.add_pipe("anchor_region")
    nlp.to_disk(tmp_path)
    assert "is not trained" in error("--model", tmp_path)
