from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t

from _hiercluster.buffers cimport Workspace
from _hiercluster.crew cimport Crew
from _hiercluster.kmeans.rows cimport Rows, Table, real
from _hiercluster.metrics.products cimport PANEL_WIDTH

cdef struct Found:
    int32_t labels[PANEL_WIDTH]
    # At most the distance to the second nearest centre less that to the nearest. NaN if the
    # nearest is not finite.
    double margins[PANEL_WIDTH]

ctypedef fused lane_index:
    int32_t
    int64_t


cdef inline double margin_between(double nearest, double second) noexcept nogil:
    """From squared distances, with room for their round-off."""
    return sqrt(second) * (1 - 1e-9) - sqrt(nearest)


cdef inline void rank_lane(
    real value, lane_index index, real* least, real* second, lane_index* label
) noexcept nogil:
    """Keep the two least values, and the index of the least. Indices must come in rising order.

    Written with `if`, or as "new or old", this compiles to branches around masked stores.
    """
    cdef real old = least[0]
    cdef real loser = old if old > value else value
    label[0] = max(label[0], index & -<lane_index>(value < old))
    second[0] = second[0] if second[0] < loser else loser
    least[0] = old if old < value else value


cdef class Search:
    cdef Rows rows
    cdef Table table
    cdef Py_ssize_t k
    cdef const double* centres
    cdef Workspace space
    cdef double* scratch
    cdef Py_ssize_t scratch_stride

    cdef int load(self, const double* centres, Py_ssize_t n_searches, Crew crew) except -1 nogil
    cdef double* squared_distances(self, Py_ssize_t row, int worker) noexcept nogil
    cdef void find(
        self, const Py_ssize_t* indices, Py_ssize_t count, Found* found, int worker
    ) noexcept nogil
    cdef Py_ssize_t task_rows(self, Py_ssize_t n, int threads) noexcept nogil
