from spacy_nested.cli.errors import echo


def test_text_cannot_act_on_the_terminal(capsys):
    echo("a\x1b[2J\r\udcff\nb")
    assert capsys.readouterr().out == "a\\x1b[2J\\r\\udcff\nb\n"
