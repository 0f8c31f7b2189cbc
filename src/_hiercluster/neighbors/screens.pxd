from _hiercluster.metrics.points cimport Points
from _hiercluster.neighbors.filter_rows cimport FilterRows

cdef enum:
    # The most that one call to `bounds` takes. Its output has SCREEN_COLUMNS floats per row.
    SCREEN_ROWS = 24
    SCREEN_COLUMNS = 192


cdef class Screen:
    cdef readonly Points points
    cdef readonly bint is_rough  # Whether a bound is much cheaper than a distance.

    cdef int choose_columns(self, const Py_ssize_t[::1] members) except -1
    cdef int bounds(
        self, const Py_ssize_t* rows, Py_ssize_t n_rows, Py_ssize_t start, Py_ssize_t stop,
        float* out, int worker,
    ) except -1 nogil
    cdef float limit_for(self, double distance) noexcept nogil


cdef class ProductScreen(Screen):
    cdef FilterRows filtered
    cdef bint squares_distances
    cdef float[::1] panels, column_norms
    cdef float[:, ::1] gathered  # Per worker, the rows in hand.
