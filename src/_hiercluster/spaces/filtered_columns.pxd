from libc.stdint cimport uint64_t

from _hiercluster.buffers cimport Workspace
from _hiercluster.crew cimport Crew
from _hiercluster.neighbors.filter_rows cimport FilterRows
from _hiercluster.neighbors.screens cimport ProductScreen
from _hiercluster.spaces.centroids cimport Centroids

cdef enum:
    MAX_BATCH = 48


cdef class FilteredColumns:
    cdef Workspace workspace
    cdef ProductScreen screen
    cdef FilterRows filtered
    cdef Centroids centroids
    cdef Crew crew
    cdef bint weighs_by_size, adds_variance
    cdef Py_ssize_t d, width, n_live
    cdef float* panels
    cdef double* located  # A row per worker.
    cdef Py_ssize_t* column_of  # By cluster.
    # By column.
    cdef Py_ssize_t* cluster_at  # -1 if it is dead.
    cdef Py_ssize_t* row_at  # Of `filtered`.
    cdef float* norms  # Infinite if it is dead.
    cdef float* half_inverse_sizes
    cdef bint* has_moved
    cdef Py_ssize_t* moved
    cdef Py_ssize_t n_moved
    # The batch, and for each of its clusters the cost of every column and each panel's least.
    cdef Py_ssize_t batch[MAX_BATCH]
    cdef Py_ssize_t batch_size, threads, panels_per_task, stride
    cdef float* batch_rows
    cdef float* costs
    cdef float* least_costs

    cdef void merge(self, Py_ssize_t x, Py_ssize_t y) noexcept nogil
    cdef void rename(self, Py_ssize_t x, Py_ssize_t y) noexcept nogil
    cdef int bound_batch(self) except -1 nogil
    cdef bint holds(self, Py_ssize_t x) noexcept nogil
    cdef float threshold(self, Py_ssize_t i) noexcept nogil
    cdef uint64_t flags_within(self, Py_ssize_t i, Py_ssize_t panel, float limit) noexcept nogil
    cdef Py_ssize_t likeliest(self) noexcept nogil
    cdef Py_ssize_t n_panels(self) noexcept nogil
