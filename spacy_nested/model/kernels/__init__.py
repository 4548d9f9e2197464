"""The Numba kernels, and the choice between them and torch.

A kernel is a compiled loop, and its twin is torch code that computes the same result. Importing a
module of kernels compiles them or reads them from the cache, so each is imported where it is used.
No such module imports torch, which keeps the process that compiles them small.
"""
