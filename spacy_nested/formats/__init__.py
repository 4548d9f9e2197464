"""Corpus files to Docs. Each reader yields `Record`s, which `docs.py` turns into Docs."""
