"""Nested entity mentions for spaCy. docs/compatibility.md lists what is public."""

from .annotations.tree import forest
from .pretrained import load, load_starter
from .reports.viewer import render

__all__ = ["forest", "load", "load_starter", "render"]
