"""Rebuilds the pipeline `biomedical` from flat corpora that each mark some of its labels."""
