import pytest
from typer.testing import CliRunner

from spacy_nested.cli import app


@pytest.fixture
def nested():
    """Runs `spacy nested ...`. An exception that would be a traceback fails the test."""
    return lambda *args: CliRunner().invoke(app, list(map(str, args)), catch_exceptions=False)
