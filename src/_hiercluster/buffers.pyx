"""Scratch memory that starts on a cache line and is freed on any error."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.string cimport memset

import numpy as np

cdef extern from *:
    """
    #ifdef __SANITIZE_ADDRESS__
    #include <sanitizer/asan_interface.h>
    #else
    #define ASAN_POISON_MEMORY_REGION(start, n_bytes)
    #endif
    """
    # Without this, the slack left by alignment would hide short overruns from the sanitizer.
    void forbid "ASAN_POISON_MEMORY_REGION"(void* start, size_t n_bytes)

cdef enum:
    CACHE_LINE = 64
    HUGE = 4 << 20  # From this size NumPy asks for huge pages; below it, malloc is quicker.


def aligned_empty(Py_ssize_t size, dtype):
    """A flat array that starts on a cache line, so that no vector load straddles two."""
    cdef Py_ssize_t n_bytes = size * np.dtype(dtype).itemsize
    raw = np.empty(n_bytes + CACHE_LINE, np.uint8)
    cdef unsigned char[::1] view = raw
    cdef Py_ssize_t skip = -<size_t>&view[0] % CACHE_LINE
    return raw[skip:skip + n_bytes].view(dtype)


@cython.final
cdef class Workspace:
    """Hands out C arrays that live as long as it does."""

    def __cinit__(self):
        self.arrays = []

    def __dealloc__(self):
        cdef void** block
        while self.blocks != NULL:
            block = self.blocks
            self.blocks = <void**>block[0]
            PyMem_Free(block)

    cdef void* empty(self, Py_ssize_t count, Py_ssize_t item_size) except NULL:
        cdef Py_ssize_t n_bytes = count * item_size
        cdef unsigned char[::1] view
        if n_bytes >= HUGE:
            view = aligned_empty(n_bytes, np.uint8)
            self.arrays.append(view)
            return &view[0]
        cdef void** block = <void**>PyMem_Malloc(n_bytes + CACHE_LINE)
        if block == NULL:
            raise MemoryError(f"Unable to allocate {n_bytes:,} bytes.")
        block[0] = self.blocks
        self.blocks = block
        cdef size_t slack = <size_t>block % CACHE_LINE
        cdef char* start = <char*>block + CACHE_LINE - slack
        forbid(block + 1, CACHE_LINE - slack - sizeof(void*))
        forbid(start + n_bytes, slack)
        return start

    cdef void* zeros(self, Py_ssize_t count, Py_ssize_t item_size) except NULL:
        return memset(self.empty(count, item_size), 0, count * item_size)

    cdef double* full(self, Py_ssize_t count, double value) except NULL:
        cdef double* values = <double*>self.empty(count, sizeof(double))
        cdef Py_ssize_t i
        for i in range(count):
            values[i] = value
        return values

    cdef Py_ssize_t* indices(self, Py_ssize_t count, Py_ssize_t value) except NULL:
        cdef Py_ssize_t* values = <Py_ssize_t*>self.empty(count, sizeof(Py_ssize_t))
        cdef Py_ssize_t i
        for i in range(count):
            values[i] = value
        return values

    cdef Py_ssize_t* arange(self, Py_ssize_t count) except NULL:
        cdef Py_ssize_t* values = <Py_ssize_t*>self.empty(count, sizeof(Py_ssize_t))
        cdef Py_ssize_t i
        for i in range(count):
            values[i] = i
        return values
