# build: vectorised
"""The whole square matrix, for so few points that keeping track of cached rows would cost more."""

cimport cython
from libc.math cimport INFINITY

from _hiercluster.crew cimport Crew
from _hiercluster.linkage.formulas cimport Method, merge_rows
from _hiercluster.linkage.space cimport Neighbor, Space, lower_bounds
from _hiercluster.metrics.points cimport Panel, Points
from _hiercluster.neighbors.undefined cimport require_defined
from _hiercluster.scans cimport SCAN_LANES, find_sum, least_sum

import numpy as np

from _hiercluster.linkage.space import OVERFLOW

MOST_POINTS = 400
cdef const Py_ssize_t[::1] EVERY_POINT = np.arange(MOST_POINTS)


@cython.final
cdef class MatrixSpace(Space):
    cdef double* matrix
    cdef Py_ssize_t stride
    cdef double* size
    cdef double* dead_penalty  # Infinity hides a column from a scan.
    cdef double* bound  # The distance that `seek` or `undercut` last reported.
    cdef Py_ssize_t* live  # In no order.
    cdef Py_ssize_t* place_in_live

    def __init__(self, Points points, Method method, Crew crew):
        cdef Py_ssize_t n = points.n, i
        self.start(n, method, crew)
        self.n_seekers = n - 1
        self.stride = (n + SCAN_LANES - 1) // SCAN_LANES * SCAN_LANES + 8
        self.matrix = <double*>self.workspace.zeros(n * self.stride, sizeof(double))
        self.size = self.workspace.full(self.stride, 1)
        self.bound = self.workspace.full(n, -INFINITY)
        self.dead_penalty = self.workspace.full(self.stride, INFINITY)
        self.live, self.place_in_live = self.workspace.arange(n), self.workspace.arange(n)
        cdef Panel panel = points.panel(EVERY_POINT[:n])
        with nogil:
            panel.distances(points, self.live, n, 0, n, self.matrix, self.stride)
            for i in range(n):
                require_defined(self.row(i), i, self.live, n)
                self.row(i)[i], self.dead_penalty[i] = INFINITY, 0

    cdef inline double* row(self, Py_ssize_t x) noexcept nogil:
        return self.matrix + x * self.stride

    cdef inline Py_ssize_t locate(
        self, Py_ssize_t x, Py_ssize_t first, double least
    ) except -1 nogil:
        if not least < INFINITY:
            with gil:
                raise ValueError(OVERFLOW)
        return find_sum(self.row(x), self.dead_penalty, first, least)

    cdef Py_ssize_t nearest(self, Py_ssize_t x, Py_ssize_t previous) except -1 nogil:
        cdef double least = least_sum(self.row(x), self.dead_penalty, 0, self.n)
        if previous >= 0 and self.row(x)[previous] <= least:
            return previous
        return self.locate(x, 0, least)

    cdef int seek(self, Py_ssize_t x, Neighbor* found) except -1 nogil:
        """A cluster answers for those of higher index."""
        self.bound[x] = least_sum(self.row(x), self.dead_penalty, x + 1, self.n)
        found[0] = Neighbor(self.locate(x, x + 1, self.bound[x]), self.bound[x])
        return 0

    cdef Py_ssize_t undercut(self, Py_ssize_t y, Neighbor* seekers) except -1 nogil:
        return lower_bounds(self.row(y), self.bound, y, seekers)

    cdef double distance(self, Py_ssize_t x, Py_ssize_t y) except? -1 nogil:
        return self.row(x)[y]

    cdef int merge(self, Py_ssize_t x, Py_ssize_t y) except -1 nogil:
        cdef Py_ssize_t n_live = self.n - self.forest.n_merges - 1, stride = self.stride, k
        cdef Py_ssize_t* live = self.live
        cdef double* row = self.row(y)
        cdef double* column = self.matrix + y
        cdef double height = row[x]
        merge_rows(
            self.method, self.row(x), row, height, self.size[x], self.size[y], self.size,
            (self.n + 7) // 8 * 8,
        )
        row[y] = self.dead_penalty[x] = INFINITY
        self.bound[x] = -INFINITY
        self.size[y] += self.size[x]
        live[self.place_in_live[x]] = live[n_live]
        self.place_in_live[live[n_live]] = self.place_in_live[x]
        for k in range(n_live):
            column[live[k] * stride] = row[live[k]]
        return self.record(x, y, height)
