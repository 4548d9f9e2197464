"""Reads the formats of published corpora and of research code. None of them has a writer."""
