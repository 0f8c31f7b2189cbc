# With a and b the float32 rows of points i and j, and `unit` the factor below,
#
#     lower_norms[i] + lower_norms[j] - 2 a·b  <=  unit * D
#     upper_norms[i] + upper_norms[j] - 2 a·b  >=  unit * D
#
# D is the squared euclidean distance, or the cosine or correlation distance, whether exact or as
# float64 computes it. The bounds hold if a·b comes from `dot_products`, and the rest is computed
# in float32 in any order.

cdef class FilterRows:
    cdef readonly Py_ssize_t n, d
    cdef readonly float[:, ::1] rows  # No coordinate exceeds 1 in size.
    cdef readonly float[::1] lower_norms, upper_norms
    cdef readonly double unit
    cdef double[::1] centre  # A row is (point - centre) * scale.
    cdef double scale, relative_error, absolute_error

    cdef void store(self, Py_ssize_t i, const double* row) noexcept nogil
    cdef void pack(self, const Py_ssize_t* members, Py_ssize_t count, float* panels) noexcept nogil
