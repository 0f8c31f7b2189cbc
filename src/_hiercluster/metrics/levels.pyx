"""Minkowski distances where cells take few values, so that each power is computed only once."""

cimport cython
from libc.math cimport fabs, pow
from libc.stdint cimport uint16_t

from _hiercluster.buffers cimport Workspace
from _hiercluster.metrics.addresses cimport address_of
from _hiercluster.metrics.points cimport Panel, Points

import numpy as np


def powers_of_gaps(const double[::1] levels, double p):
    """The square table of |a - b|^p, with the bits of the C library's pow."""
    cdef Py_ssize_t n = levels.shape[0], i, j
    table = np.zeros((n, n))
    cdef double[:, ::1] powers = table
    with nogil:
        for i in range(n):
            for j in range(i):
                powers[i, j] = powers[j, i] = pow(fabs(levels[i] - levels[j]), p)
    return table


@cython.final
cdef class LevelPoints(Points):
    """`codes` is C-ordered uint16: each cell's place in `powers`, whose sums stay in range."""

    cdef object arrays
    cdef const uint16_t* codes
    cdef const double* powers
    cdef Py_ssize_t d, n_levels
    cdef double p

    def __init__(self, codes, powers, double p):
        self.arrays = codes, powers
        self.codes = <const uint16_t*>address_of(codes)
        self.powers = <const double*>address_of(powers)
        self.n, self.d = codes.shape
        self.n_levels = len(powers)
        self.p = p
        self.cost = 30 * self.d + 400

    cdef inline double measure(self, const uint16_t* other, Py_ssize_t i) noexcept nogil:
        cdef const uint16_t* row = self.codes + i * self.d
        cdef double total = 0
        cdef Py_ssize_t k
        for k in range(self.d):
            total += self.powers[other[k] * self.n_levels + row[k]]
        return pow(total, 1 / self.p)

    cdef double between(self, Py_ssize_t i, Py_ssize_t j) except? -1 nogil:
        return self.measure(self.codes + i * self.d, j)

    cpdef Panel panel(self, const Py_ssize_t[::1] members):
        return LevelPanel(self, members)

    cpdef Py_ssize_t panel_bytes(self, Py_ssize_t width) except -1:
        return 8 * width


@cython.final
cdef class LevelPanel(Panel):
    cdef LevelPoints points
    cdef Workspace memory
    cdef Py_ssize_t* members

    def __init__(self, LevelPoints points, const Py_ssize_t[::1] members):
        cdef Py_ssize_t j
        self.points = points
        self.width = len(members)
        self.memory = Workspace()
        self.members = <Py_ssize_t*>self.memory.empty(self.width, sizeof(Py_ssize_t))
        for j in range(self.width):
            self.members[j] = members[j]

    cdef int distances(
        self, Points points, const Py_ssize_t* rows, Py_ssize_t n_rows,
        Py_ssize_t start, Py_ssize_t stop, double* out, Py_ssize_t out_stride,
    ) except -1 nogil:
        cdef const uint16_t* row
        cdef Py_ssize_t i, j
        for i in range(n_rows):
            row = (<LevelPoints>points).codes + rows[i] * self.points.d
            for j in range(start, stop):
                out[i * out_stride + j - start] = self.points.measure(row, self.members[j])
        return 0
