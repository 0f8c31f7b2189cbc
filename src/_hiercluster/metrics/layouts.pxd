# How a matrix of distances lies in memory.

cdef enum Layout:
    CONDENSED
    RECTANGLE
    TRANSPOSED


cdef inline Py_ssize_t condensed_place(Py_ssize_t n, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    """Of the pair i < j among n points."""
    return i * (2 * n - i - 3) // 2 + j - 1
