"""Describes a corpus in figures and finds its problems, for the command `inspect`."""
