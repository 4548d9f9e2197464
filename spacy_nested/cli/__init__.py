"""Registers `python -m spacy nested`, which spaCy finds through the `spacy_cli` entry point."""

import typer
from spacy.cli import app as spacy_app

from ..io.corpus_reader import fast_span_groups
from .annotate import annotate
from .config import config
from .convert import convert
from .distill import distill
from .errors import reporting_problems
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
for command in (annotate, convert, distill, evaluate, inspect, review, train, config, package):
    settings = WITH_OVERRIDES if command in (distill, train, config) else None
    app.command(context_settings=settings)(reporting_problems()(fast_span_groups()(command)))
spacy_app.add_typer(app, name="nested")
