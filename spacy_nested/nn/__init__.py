"""Torch modules that every algorithm shares. Nothing here knows spaCy or Thinc."""
