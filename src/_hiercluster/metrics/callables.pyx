"""Rows of any kind, as points under a Python function."""

cimport cython

from _hiercluster.metrics.points cimport Panel, Points

import threading


@cython.final
cdef class CallablePoints(Points):
    """The function is called by one thread at a time, with the earlier row first."""

    cdef list rows
    cdef object function, lock

    def __init__(self, rows, function):
        self.rows = list(rows)
        self.function = function
        self.lock = threading.Lock()
        self.n = len(self.rows)
        self.cost = 1e5

    cdef double measure(self, Py_ssize_t i, Py_ssize_t j) except? -1:
        return 0 if i == j else self.function(self.rows[min(i, j)], self.rows[max(i, j)])

    cdef double between(self, Py_ssize_t i, Py_ssize_t j) except? -1 nogil:
        with gil:
            with self.lock:
                return self.measure(i, j)

    cpdef Panel panel(self, const Py_ssize_t[::1] members):
        return CallablePanel(self, members)

    cpdef Py_ssize_t panel_bytes(self, Py_ssize_t width) except -1:
        return 40 * width


@cython.final
cdef class CallablePanel(Panel):
    cdef CallablePoints points
    cdef list members

    def __init__(self, CallablePoints points, const Py_ssize_t[::1] members):
        self.points = points
        self.width = len(members)
        self.members = [members[j] for j in range(self.width)]

    cdef int distances(
        self, Points points, const Py_ssize_t* rows, Py_ssize_t n_rows,
        Py_ssize_t start, Py_ssize_t stop, double* out, Py_ssize_t out_stride,
    ) except -1 nogil:
        cdef Py_ssize_t i, j
        with gil:
            with self.points.lock:
                for i in range(n_rows):
                    for j in range(start, stop):
                        out[i * out_stride + j - start] = self.measure(points, rows[i], j)
        return 0

    cdef double measure(self, CallablePoints points, Py_ssize_t row, Py_ssize_t j) except? -1:
        if points is self.points:
            return points.measure(row, self.members[j])
        return points.function(points.rows[row], self.points.rows[self.members[j]])
