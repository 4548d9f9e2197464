"""One folder per algorithm: a Head, and the factory that registers it."""
