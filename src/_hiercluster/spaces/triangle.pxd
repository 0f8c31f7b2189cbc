from _hiercluster.buffers cimport Workspace
from _hiercluster.metrics.points cimport Panel, Points


cdef class Triangle(Points):
    cdef object buffers
    cdef const double* doubles  # One of these two is NULL.
    cdef const float* floats
    cdef const Py_ssize_t* offsets
    cdef double floor, scale
    cdef bint is_mirrored


cdef class TrianglePanel(Panel):
    cdef Workspace workspace
    cdef Triangle triangle
    cdef Py_ssize_t* members
    cdef Py_ssize_t* offsets
    cdef bint is_ascending

    cdef void retire(self, Py_ssize_t column) noexcept nogil
