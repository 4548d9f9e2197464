"""The formats of published corpora and of research code, which are only read."""
