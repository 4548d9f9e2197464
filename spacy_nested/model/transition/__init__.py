"""This package implements a shift-reduce parser, to whose paper its equation numbers refer.

Wang, Lu, Wang and Jin (EMNLP 2018): "A Neural Transition-based Model for Nested Mention
Recognition".

The parser builds a sentence's forest of mentions one action at a time. Start at `system.py` for the
actions, and at `parser.py` for the network that chooses among them.
"""
