"""The figures of `evaluate`. docs/evaluation.md defines each."""
