"""`python -m spacy nested ...`, which spaCy finds through the `spacy_cli` entry point."""

import typer
from spacy.cli import app as spacy_app

from .annotate import annotate
from .convert import convert
from .evaluate import evaluate
from .inspect import inspect

app = typer.Typer(
    help="Find nested entity mentions, prepare corpora, score pipelines.", no_args_is_help=True
)
app.command()(annotate)
app.command()(convert)
app.command()(evaluate)
app.command()(inspect)
spacy_app.add_typer(app, name="nested")
