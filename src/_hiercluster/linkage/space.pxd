from _hiercluster.buffers cimport Workspace
from _hiercluster.crew cimport Crew
from _hiercluster.linkage.forest cimport Forest
from _hiercluster.linkage.formulas cimport Method

cdef struct Neighbor:
    Py_ssize_t cluster
    double distance


cdef inline Py_ssize_t lower_bounds(
    const double* row, double* bounds, Py_ssize_t count, Neighbor* lowered
) noexcept nogil:
    """Lower the bounds that a new cluster's row is under, and list their positions."""
    cdef Py_ssize_t n_lowered = 0, group, hits, j
    for group in range((count + 31) // 32):
        hits = 0
        for j in range(32 * group, min(32 * group + 32, count)):
            hits += row[j] < bounds[j]
        for j in range(32 * group, min(32 * group + 32, count) if hits else 0):
            lowered[n_lowered] = Neighbor(j, row[j])
            n_lowered += row[j] < bounds[j]
            bounds[j] = row[j] if row[j] < bounds[j] else bounds[j]
    return n_lowered


cdef class Space:
    cdef Workspace workspace
    cdef Crew crew
    cdef Method method
    cdef Forest forest
    cdef Py_ssize_t n
    # A cluster goes by the index of one of its points. These are by that index.
    cdef Py_ssize_t* node  # -1 once the cluster has been merged into another.
    cdef Py_ssize_t* successor  # The cluster it was merged into, as a union-find parent.
    cdef Py_ssize_t n_seekers
    cdef bint is_order_free  # Whether ties may fall in any valid order.
    cdef double tie_margin  # If not 0, distances relatively this close must raise TooManyTies.
    cdef double progress_before  # The share of the job that came before the first merge.

    cdef int start(self, Py_ssize_t n, Method method, Crew crew) except -1
    cdef Py_ssize_t nearest(self, Py_ssize_t x, Py_ssize_t previous) except -1 nogil
    cdef int seek(self, Py_ssize_t x, Neighbor* found) except -1 nogil
    cdef int seek_all(
        self, const Py_ssize_t* clusters, Py_ssize_t count, Neighbor* found
    ) except -1 nogil
    cdef Py_ssize_t undercut(self, Py_ssize_t y, Neighbor* seekers) except -1 nogil
    cdef void expect(self, Py_ssize_t x, bint is_imminent) noexcept nogil
    cdef double distance(self, Py_ssize_t x, Py_ssize_t y) except? -1 nogil
    cdef int merge(self, Py_ssize_t x, Py_ssize_t y) except -1 nogil
    cdef int record(self, Py_ssize_t x, Py_ssize_t y, double height) except -1 nogil
    cdef int finish(self) except -1
    cdef int list_merges(self, Py_ssize_t* pairs, double* heights) except -1
