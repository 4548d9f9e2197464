"""The Numba kernels that both algorithms share, and the choice between them and torch."""
