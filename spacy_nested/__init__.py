"""Nested entity mentions for spaCy. docs/compatibility.md lists what is public."""

from .annotations.selection import select
from .annotations.table import table
from .annotations.tree import forest
from .pretrained import load, load_starter
from .reports.viewer import render

__version__ = "0.1.0"
__all__ = ["forest", "load", "load_starter", "render", "select", "table"]
