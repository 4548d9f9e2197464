"""Training from the installed package: presets, a run and its checkpoints, and wheels."""
