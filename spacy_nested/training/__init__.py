"""Trains pipelines from presets, with checkpoints, and packages them as wheels.

Start at `run.py`, which prepares the data and the config that `runner.py` then runs.
"""
