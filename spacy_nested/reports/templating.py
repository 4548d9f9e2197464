"""Loads the templates of every page. Each value is escaped unless a template says otherwise."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from .layout import lay_out
from .lines import line_direction, split_lines
from .tracks import line_up

TEMPLATES = Environment(
    loader=PackageLoader("spacy_nested.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.globals.update(
    lay_out=lay_out, line_direction=line_direction, line_up=line_up, split_lines=split_lines
)
