from _hiercluster.buffers cimport Workspace
from _hiercluster.crew cimport Crew
from _hiercluster.linkage.folding cimport Folder, Side
from _hiercluster.linkage.forest cimport Forest
from _hiercluster.linkage.formulas cimport Method
from _hiercluster.linkage.space cimport Neighbor, Space
from _hiercluster.metrics.points cimport Panel, Points

cdef enum:
    BLOCK = 512  # Columns handled at a time.
    MAX_BATCH = 16  # Points whose rows are computed together.

cdef struct Member:
    Py_ssize_t cluster, node, place


cdef class Group:
    cdef Panel panel
    cdef Side side
    cdef Member* members
    cdef Py_ssize_t n_members


cdef class RowSource:
    cdef Points points
    cdef Method method
    cdef const Forest* forest
    cdef const Py_ssize_t* node
    cdef const Py_ssize_t* column_of
    cdef Crew crew
    cdef bint is_stored
    cdef Panel panel
    cdef const Py_ssize_t* cluster_at
    # Scratch space, sized for the largest evicted cluster.
    cdef Workspace workspace
    cdef double** tables
    cdef Folder* folders
    cdef list group_list
    cdef void** groups
    cdef Py_ssize_t n_groups
    # The rows being computed.
    cdef Side batch
    cdef double* targets[MAX_BATCH]
    cdef Py_ssize_t n_targets
    cdef Neighbor* found

    cdef int start(
        self, Space space, Points points, const Py_ssize_t* cluster_at, const Py_ssize_t* column_of
    ) except -1
    cdef void retire(self, Py_ssize_t column) noexcept nogil
    cdef int find_nearest_above(self, Neighbor* found) except -1 nogil
    cdef int lay_out(self, Py_ssize_t width) except -1
    cdef int regroup(self, evicted) except -1
    cdef void clear(self) noexcept nogil
    cdef void add(self, Py_ssize_t cluster, double* row) noexcept nogil
    cdef int fill_block(self, Py_ssize_t start, Py_ssize_t stop, int worker) except -1 nogil
    cdef int fill_evicted(self) except -1 nogil
