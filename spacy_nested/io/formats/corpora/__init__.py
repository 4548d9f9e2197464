"""Reads the formats of published corpora and of research code, and writes PubTator and BioC."""
