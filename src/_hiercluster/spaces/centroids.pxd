from _hiercluster.buffers cimport Workspace

cdef struct Centroid:
    int anchor  # One of its points.
    int offset  # The row of `offsets` that leads from the anchor to it. Row 0 is all zeros.
    double size
    double variance  # The mean squared distance of its points from it.


cdef class Centroids:
    cdef Workspace workspace
    cdef object arrays
    cdef Py_ssize_t d
    cdef const double* doubles  # One of these two is NULL.
    cdef const float* floats
    cdef const double* shifts  # With `scales`, what makes each row a unit vector; or NULL.
    cdef const double* scales
    cdef Centroid* of  # By cluster.
    cdef double* offsets
    cdef int* spare_offsets
    cdef int n_spare, n_offsets

    cdef double squared_gap(self, Py_ssize_t x, Py_ssize_t y) noexcept nogil
    cdef void merge(self, Py_ssize_t x, Py_ssize_t y, double share_of_x) noexcept nogil
    cdef double locate(self, Py_ssize_t x, const double* origin, double* out) noexcept nogil
