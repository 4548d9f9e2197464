"""Annotates any number of texts, a batch at a time: reading, worker processes and resuming."""
