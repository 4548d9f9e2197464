"""Corpus readers. Each yields `Record`s, which `docs.py` turns into Docs."""
