"""Nested entity mentions for spaCy. docs/compatibility.md lists what is public."""

from .annotations.tree import forest
from .reports.viewer import render
from .starter import load_starter

__all__ = ["forest", "load_starter", "render"]
