from _hiercluster.buffers cimport Workspace
from _hiercluster.linkage.forest cimport Forest
from _hiercluster.linkage.formulas cimport Method
from _hiercluster.linkage.heap cimport Heap

cdef struct Step:
    Py_ssize_t node
    Py_ssize_t place  # Of its first point. Its left child's points come first.

# The clusters along one side of a table of distances between points.
cdef struct Side:
    Py_ssize_t n_points, n_steps
    Py_ssize_t* points
    Step* steps  # Each after its parent's.

# One thread's scratch space.
cdef struct Folder:
    Heap order
    double* column_sizes
    double* row_sizes  # These four have an entry per live row.
    double** rows
    double* x_column
    double* y_column
    Py_ssize_t* row_rank


cdef Side new_side(Workspace workspace, Py_ssize_t n_points) except *
cdef Folder new_folder(Workspace workspace, Py_ssize_t n_rows, Py_ssize_t n_columns) except *
cdef void unfold(const Forest* forest, Py_ssize_t node, Side* side) noexcept nogil
cdef void fold(
    Method method, const Forest* forest, const Side* rows, const Side* columns,
    double* table, Py_ssize_t stride, Folder* folder,
) noexcept nogil
