"""The interface between metrics and the algorithms that use them."""


cdef class Points:
    """Checked observations, prepared for one metric. Any number of threads may read them."""

    cdef double between(self, Py_ssize_t i, Py_ssize_t j) except? -1 nogil:
        """The distance between two of the points."""
        raise NotImplementedError

    cpdef Panel panel(self, const Py_ssize_t[::1] members):
        """Lay out these points, in this order, as the columns of a distance matrix."""
        raise NotImplementedError

    cpdef Py_ssize_t panel_bytes(self, Py_ssize_t width) except -1:
        """The memory that a panel of so many points takes."""
        raise NotImplementedError


cdef class Panel:
    """Points laid out so that distances to many of them are computed at once."""

    cdef int distances(
        self, Points points, const Py_ssize_t* rows, Py_ssize_t n_rows,
        Py_ssize_t start, Py_ssize_t stop, double* out, Py_ssize_t out_stride,
    ) except -1 nogil:
        """Set out[i * out_stride + j - start] for point rows[i] and columns start <= j < stop."""
        raise NotImplementedError
