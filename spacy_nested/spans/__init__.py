"""Mentions and Docs: the types for a mention, span groups, gold alignment and scores."""
