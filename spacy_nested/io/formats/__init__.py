"""Reads annotated files as `Record`s, makes Docs of them, and writes files for other tools."""
