"""Rebuilds the bundled pipelines. project.yml has the workflows."""
