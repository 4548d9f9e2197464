"""Annotates any number of texts in flat memory: reading, batching, workers and writing."""
