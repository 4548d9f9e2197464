"""The `annotate` command."""

from typing import Annotated

import spacy
import typer

from ..annotations.tree import forest
from ..pipeline.component import NestedMentions
from ..reports.terminal import draw_forest
from ..starter import load_starter
from .errors import echo, fail


def annotate(
    text: Annotated[str, typer.Option(help="The text to annotate.")],
    model: Annotated[
        str | None,
        typer.Option(help="A pipeline's name or folder. Without it, the English starter is used."),
    ] = None,
) -> None:
    """Print the nested mentions of a text as a tree."""
    try:
        nlp = load_starter() if model is None else spacy.load(model)
    except (OSError, ValueError) as error:
        fail(f"Cannot load the pipeline {model or 'starter'!r}: {error}")
    keys = dict.fromkeys(pipe.key for _, pipe in nlp.pipeline if isinstance(pipe, NestedMentions))
    if not keys:
        fail(
            f"The pipeline {model!r} has no spacy-nested component, only {nlp.pipe_names}. "
            "Train one with anchor_region, or leave out --model to use the starter."
        )
    try:
        doc = nlp(text)
    except UnicodeEncodeError as error:
        fail(f"--text is not valid Unicode at character {error.start}. Pass it as UTF-8.")
    except ValueError as error:
        fail(str(error))
    for key in keys:
        if len(keys) > 1:
            echo(f"[{key}]")
        for line in list(draw_forest(forest(doc.spans[key]))) or ["No mentions found."]:
            echo(line)
