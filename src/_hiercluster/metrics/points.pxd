# What every algorithm knows of a metric. The same pair gives the same bits through either class,
# in either order, on every instruction set.

cdef enum:
    PANEL_STEP = 64  # A range of a panel's columns starts at a multiple of this.


cdef class Points:
    cdef readonly Py_ssize_t n
    # Work for one pair, in coordinates of a euclidean sum. It sizes tasks and picks algorithms.
    cdef readonly double cost
    cdef bint is_scalar  # Whether a panel is no quicker than one pair at a time.

    cdef double between(self, Py_ssize_t i, Py_ssize_t j) except? -1 nogil
    cpdef Panel panel(self, const Py_ssize_t[::1] members)
    cpdef Py_ssize_t panel_bytes(self, Py_ssize_t width) except -1


cdef class Panel:
    cdef readonly Py_ssize_t width

    cdef int distances(
        self, Points points, const Py_ssize_t* rows, Py_ssize_t n_rows,
        Py_ssize_t start, Py_ssize_t stop, double* out, Py_ssize_t out_stride,
    ) except -1 nogil
