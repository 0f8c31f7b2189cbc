from libc.stdint cimport int32_t

from _hiercluster.buffers cimport Workspace
from _hiercluster.crew cimport Crew
from _hiercluster.kmeans.rows cimport Rows, Table

cdef struct Move:
    Py_ssize_t row
    int32_t source, target

cdef struct Tally:
    Py_ssize_t members  # Those of positive weight.
    double weight
    bint changed
    char padding[40]  # Threads write to neighbouring tallies.


cdef class Totals:
    cdef Rows rows
    cdef Table table
    cdef Py_ssize_t k
    cdef Workspace space
    cdef Tally* tallies
    cdef double* anchors
    cdef double* sums
    cdef Py_ssize_t anchor_stride, n_shares
    # The job in hand.
    cdef const int32_t* labels
    cdef const Move* moves
    cdef Py_ssize_t n_moves

    cdef int recount(self, const int32_t* labels, Crew crew) except -1 nogil
    cdef int apply(self, const Move* moves, Py_ssize_t n_moves, Crew crew) except -1 nogil
    cdef void mean(self, Py_ssize_t cluster, double* out) noexcept nogil
    cdef void _add(self, Py_ssize_t row, Py_ssize_t cluster, int sign) noexcept nogil
    cdef Py_ssize_t _share_out(self, Py_ssize_t n_rows, Crew crew) noexcept nogil
