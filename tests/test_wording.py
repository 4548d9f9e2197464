import pytest

from spacy_nested.wording import counted


@pytest.mark.parametrize(
    ("plural", "one"),
    [
        ("gold mentions", "1 gold mention"),
        ("records or files were left out", "1 record or file was left out"),
        ("files in folders were not read: they are", "1 file in folders was not read: they are"),
        ("labels have fewer than 50 mentions", "1 label has fewer than 50 mentions"),
        ("were discontinuous", "1 was discontinuous"),
    ],
)
def test_only_one_is_singular(plural, one):
    assert [counted(n, plural) for n in range(3)] == [f"0 {plural}", one, f"2 {plural}"]
