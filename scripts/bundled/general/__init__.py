"""Makes the labels of `general`, with their heads and subtypes, from several teachers.

Start at `labelling.py`. One pass of en_core_web_trf's transformer is nearly all of the cost, so the
teachers of GUM and Few-NERD are small networks on that transformer's frozen vectors.
"""
