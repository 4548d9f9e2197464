"""Accuracy, speed and memory. `spacy project run benchmark` runs them all."""
