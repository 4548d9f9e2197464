"""Computes the figures of `evaluate`, which docs/evaluation.md defines."""
