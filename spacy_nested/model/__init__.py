"""This package holds the torch modules that the algorithms share. It imports no spaCy or Thinc.

A batch is not padded. Its segments, which are sentences or windows of long ones, are laid end to
end in an (n_tokens, width) tensor, and a tensor `lengths` of the shape (n_segments,) divides it.
"""
