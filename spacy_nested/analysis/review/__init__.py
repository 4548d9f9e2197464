"""Finds the annotations that are probably wrong, for `review`. docs/loop.md has the method."""
