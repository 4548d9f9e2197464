"""Reads and writes the formats of annotation tools and of spaCy."""
