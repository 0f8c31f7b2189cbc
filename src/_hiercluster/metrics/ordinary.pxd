from _hiercluster.metrics.points cimport Points

# A C-ordered array of float32 or float64. A vector has one column.
cdef struct Floats:
    const char* cells
    bint is_float32
    Py_ssize_t ndim, n, d


cdef object as_floats(array, Floats* floats)
cdef bint is_ordinary(const Floats* floats, bint may_be_negative) noexcept nogil
cdef Points ordinary_points(X, const Floats* floats, str formula)


cdef inline bint is_small_job(double n_pairs, Py_ssize_t d) noexcept:
    """Whether a second thread would arrive too late to help."""
    return n_pairs * (d + 8) <= 2e6
