"""A module for each format, listed in `detect.py`. docs/formats.md describes them."""
