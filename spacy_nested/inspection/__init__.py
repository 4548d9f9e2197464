"""What `inspect` finds in a corpus: figures that describe it, and problems with their fixes."""
