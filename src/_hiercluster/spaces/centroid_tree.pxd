from _hiercluster.buffers cimport Workspace
from _hiercluster.crew cimport Crew
from _hiercluster.scans cimport FLAGS, SCAN_LANES, least_of_lanes

cdef enum:
    LEAF = FLAGS  # Slots in a leaf.


cdef class CentroidTree:
    cdef Workspace workspace
    cdef Py_ssize_t d, n_leaves, n_built, n_clusters
    cdef double* leaves  # Each has a row of LEAF values per axis, and one of bulks.
    cdef double* nodes  # In heap order: the lower corner, the upper, and the least bulk.
    cdef int* cluster_at  # By slot; -1 if it is empty.
    cdef int* slot_of  # By cluster.

    cdef int build(
        self, const int[::1] clusters, const double[:, ::1] positions, const double[::1] bulks,
        Crew crew,
    ) except -1
    cdef object clusters(self)
    cdef void merge(
        self, Py_ssize_t x, Py_ssize_t y, const double* position, double bulk
    ) noexcept nogil
    cdef void rename(self, Py_ssize_t x, Py_ssize_t y, double bulk) noexcept nogil
    cdef void fetch_surroundings(self, Py_ssize_t x) noexcept nogil


cdef inline double* cell_of(CentroidTree tree, size_t slot) noexcept nogil:
    """A slot's first coordinate. The others, and then its bulk, follow LEAF apart."""
    return tree.leaves + slot // LEAF * (tree.d + 1) * LEAF + slot % LEAF


cdef inline double squared_gap_to_box(
    const double* position, const double* box, Py_ssize_t d
) noexcept nogil:
    cdef double total = 0, gap
    cdef Py_ssize_t k
    for k in range(d):
        gap = position[k] - min(max(position[k], box[k]), box[d + k])
        total += gap * gap
    return total


cdef inline double least_in_leaf(const double* values) noexcept nogil:
    cdef double lanes[SCAN_LANES]
    cdef Py_ssize_t j
    for j in range(SCAN_LANES):
        lanes[j] = min(values[j], values[j + LEAF - SCAN_LANES])
    return least_of_lanes(lanes)
