"""Divides text into the tokens, sentences and segments that a model reads."""
