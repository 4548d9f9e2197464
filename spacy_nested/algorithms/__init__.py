"""Each folder here holds one algorithm: a `Head`, and the spaCy factory that registers it."""
