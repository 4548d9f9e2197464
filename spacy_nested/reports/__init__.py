"""Views of mentions for people."""
