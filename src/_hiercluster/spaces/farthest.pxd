from _hiercluster.buffers cimport Workspace
from _hiercluster.linkage.forest cimport Forest

cdef struct Lead:
    int a, b
    double bound


cdef class Farthest:
    cdef Workspace workspace
    cdef const Forest* forest
    cdef Py_ssize_t d
    cdef double* boxes  # By node: the lower corner, then the upper.
    cdef double* extent  # By node: the squared diagonal of its box.
    cdef Lead* leads

    cdef int start(self, const Forest* forest, const double* X, Py_ssize_t d) except -1
    cdef void add_node(self, Py_ssize_t node) noexcept nogil
    cdef double squared_bound(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil
    cdef double distance(self, Py_ssize_t a, Py_ssize_t b, double enough) noexcept nogil
