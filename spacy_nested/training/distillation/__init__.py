"""Distillation: a teacher labels raw text, and a fast student learns from those labels."""

from .run import distill

__all__ = ["distill"]
