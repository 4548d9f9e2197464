"""Registers `python -m spacy nested`, which spaCy finds through the `spacy_cli` entry point."""

import typer
from spacy.cli import app as spacy_app

from .annotate import annotate
from .config import config
from .convert import convert
from .distill import distill
from .evaluate import evaluate
from .inspect import inspect
from .overrides import WITH_OVERRIDES
from .package import package
from .review import review
from .train import train

app = typer.Typer(
    help="Find nested entity mentions, prepare corpora, train and score pipelines.",
    no_args_is_help=True,
)
app.command()(annotate)
app.command()(convert)
app.command(context_settings=WITH_OVERRIDES)(distill)
app.command()(evaluate)
app.command()(inspect)
app.command()(review)
app.command(context_settings=WITH_OVERRIDES)(train)
app.command(context_settings=WITH_OVERRIDES)(config)
app.command()(package)
spacy_app.add_typer(app, name="nested")
