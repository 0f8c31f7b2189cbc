"""Some of a set of points, under the same metric with the same estimated parameters."""

cimport cython

import numpy as np

from _hiercluster.metrics.points cimport Panel, Points

cdef enum:
    ROWS_AT_ONCE = 256


@cython.final
cdef class Subset(Points):
    cdef Points whole
    cdef const Py_ssize_t[::1] members

    def __init__(self, Points whole not None, const Py_ssize_t[::1] members):
        self.whole, self.members = whole, members
        self.n, self.cost = members.shape[0], whole.cost

    cdef double between(self, Py_ssize_t i, Py_ssize_t j) except? -1 nogil:
        return self.whole.between(self.members[i], self.members[j])

    cpdef Panel panel(self, const Py_ssize_t[::1] members):
        return SubsetPanel(self.whole.panel(np.asarray(self.members)[members]))

    cpdef Py_ssize_t panel_bytes(self, Py_ssize_t width) except -1:
        return self.whole.panel_bytes(width)


@cython.final
cdef class SubsetPanel(Panel):
    cdef Panel inner

    def __init__(self, Panel inner):
        self.inner, self.width = inner, inner.width

    cdef int distances(
        self, Points points, const Py_ssize_t* rows, Py_ssize_t n_rows,
        Py_ssize_t start, Py_ssize_t stop, double* out, Py_ssize_t out_stride,
    ) except -1 nogil:
        cdef Py_ssize_t originals[ROWS_AT_ONCE]
        cdef Py_ssize_t top = 0, height, i
        while top < n_rows:
            height = min(<Py_ssize_t>ROWS_AT_ONCE, n_rows - top)
            for i in range(height):
                originals[i] = (<Subset>points).members[rows[top + i]]
            self.inner.distances(
                (<Subset>points).whole, originals, height, start, stop, out + top * out_stride,
                out_stride,
            )
            top += height
        return 0
