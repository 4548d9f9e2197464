"""Distillation: a slow teacher labels raw text, and a fast student learns from those labels."""
