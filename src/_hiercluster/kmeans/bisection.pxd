from libc.stdint cimport int32_t, uint8_t, uint64_t

from _hiercluster.buffers cimport Workspace
from _hiercluster.crew cimport Crew
from _hiercluster.kmeans.rows cimport Rows, Table

cdef enum Sweep:
    MEASURE
    SCRAMBLE
    AMPLIFY
    CHOOSE_SIDES

# One thread's state, for the group of rows that it is splitting.
cdef struct Bench:
    Table table  # Sparse columns are renumbered, so that `d` counts only those in use.
    Py_ssize_t* rows
    uint8_t* sides
    Py_ssize_t size
    void* crew  # NULL inside a task.
    uint64_t seed
    double inertia
    double* mean
    # A row is on side 1 if its `projection` on `normal` exceeds `threshold`.
    double* normal
    double threshold
    double* side_sum  # Of side 1's rows less the mean.
    Sweep sweep
    Py_ssize_t n_chunks, stride
    double* partial_sums  # Per chunk, `stride` apart: a vector and then a number.
    int32_t* local_column  # These two map sparse columns, there and back.
    int32_t* true_column
    char padding[64]


cdef class Bisector:
    cdef Rows rows
    cdef readonly object order
    cdef Crew crew
    cdef Workspace space
    cdef Bench* benches
    cdef Py_ssize_t* positions
    cdef Py_ssize_t* spare
    cdef uint8_t* sides
    cdef int32_t* local_columns
    cdef uint64_t seed
    cdef int n_amplifications, max_iter

    cdef Bench* measure(
        self, Py_ssize_t start, Py_ssize_t stop, int worker, bint in_task
    ) except NULL nogil
    cdef Py_ssize_t bisect(self, Bench* bench) except -1 nogil
    cdef void _renumber_columns(self, Bench* bench) noexcept nogil
    cdef Py_ssize_t _two_means(self, Bench* bench) except -1 nogil
