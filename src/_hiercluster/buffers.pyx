"""Scratch memory. NumPy owns it, so it is freed on any error and large blocks get huge pages."""

import numpy as np

cdef enum:
    CACHE_LINE = 64


def aligned_empty(Py_ssize_t size, dtype):
    """A flat array that starts on a cache line, so that no vector load straddles two."""
    cdef Py_ssize_t n_bytes = size * np.dtype(dtype).itemsize
    raw = np.empty(n_bytes + CACHE_LINE, np.uint8)
    cdef unsigned char[::1] view = raw
    cdef Py_ssize_t skip = -<size_t>&view[0] % CACHE_LINE
    return raw[skip:skip + n_bytes].view(dtype)
