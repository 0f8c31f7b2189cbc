# build: vectorised
"""Average and weighted linkage's euclidean distance between clusters, as one plain sum."""

cimport cython
from libc.math cimport sqrt

from _hiercluster.linkage.forest cimport Merge, merge_of, size_of
from _hiercluster.linkage.formulas cimport share_of_x
from _hiercluster.spaces.point_columns cimport (
    COLUMN_LANES,
    gather_columns,
    padded,
    squared_distances,
)
from _hiercluster.spaces.splitting cimport BLOCK_SIDE

cdef enum:
    WORTH_GATHERING = 12  # Pairs.


@cython.final
cdef class MeanDistance(Splitter):
    cdef int prepare(self, const double* X, Py_ssize_t d) except -1:
        cdef Py_ssize_t side = padded(min(self.forest.n, BLOCK_SIDE)), i
        self.X, self.d = X, d
        self.members = <Members*>self.workspace.empty(2 * self.crew.size, sizeof(Members))
        self.gathered = <double**>self.workspace.empty(self.crew.size, sizeof(double*))
        for i in range(2 * self.crew.size):
            self.members[i].points = <Py_ssize_t*>self.workspace.empty(side, sizeof(Py_ssize_t))
            self.members[i].weights = <double*>self.workspace.empty(side, sizeof(double))
        for i in range(self.crew.size):
            self.gathered[i] = <double*>self.workspace.empty(side * d, sizeof(double))
        return 0

    cdef double block(self, Py_ssize_t narrow, Py_ssize_t wide, int worker) except? -1 nogil:
        cdef Members rows = self.members[2 * worker], columns = self.members[2 * worker + 1]
        cdef Py_ssize_t n_rows = list_members(self, narrow, rows)
        cdef Py_ssize_t n_columns = list_members(self, wide, columns), j
        if n_rows * n_columns < WORTH_GATHERING:
            return sum_pair_by_pair(self.X, self.d, rows, n_rows, columns, n_columns)
        for j in range(n_columns, padded(n_columns)):
            columns.weights[j] = 0
        gather_columns(self.X, self.d, columns.points, n_columns, self.gathered[worker])
        if self.d == 2:
            return sum_in_lanes(self.X, 2, rows, n_rows, columns, n_columns, self.gathered[worker])
        return sum_in_lanes(self.X, self.d, rows, n_rows, columns, n_columns, self.gathered[worker])


cdef inline Py_ssize_t list_members(MeanDistance mean, Py_ssize_t node, Members out) noexcept nogil:
    """A node's distinct points, with weights that sum to 1. Nodes are split where they stand."""
    cdef Py_ssize_t count = 1, j = 0
    cdef Merge* merge
    cdef double share, left_size
    out.points[0], out.weights[0] = node, 1
    while j < count:
        if out.points[j] < mean.forest.n:
            j += 1
            continue
        merge = merge_of(mean.forest, out.points[j])
        left_size = size_of(mean.forest, merge.left)
        share = share_of_x(mean.method, left_size, merge.size - left_size)
        out.points[count], out.weights[count] = mean.alias[merge.left], out.weights[j] * share
        share = share_of_x(mean.method, merge.size - left_size, left_size)
        out.points[j], out.weights[j] = mean.alias[merge.right], out.weights[j] * share
        count += 1
    return count


cdef inline double sum_pair_by_pair(
    const double* X, Py_ssize_t d, Members rows, Py_ssize_t n_rows,
    Members columns, Py_ssize_t n_columns,
) noexcept nogil:
    cdef double total = 0, square, gap
    cdef Py_ssize_t i, j, k
    for i in range(n_rows):
        for j in range(n_columns):
            square = 0
            for k in range(d):
                gap = X[rows.points[i] * d + k] - X[columns.points[j] * d + k]
                square += gap * gap
            total += rows.weights[i] * columns.weights[j] * sqrt(square)
    return total


cdef inline double sum_in_lanes(
    const double* X, Py_ssize_t d, Members rows, Py_ssize_t n_rows,
    Members columns, Py_ssize_t n_columns, const double* gathered,
) noexcept nogil:
    cdef double totals[COLUMN_LANES]
    cdef double sums[COLUMN_LANES]
    cdef double squares[COLUMN_LANES]
    cdef double total = 0
    cdef Py_ssize_t group, i, j
    for j in range(COLUMN_LANES):
        totals[j] = 0
    for group in range(padded(n_columns) // COLUMN_LANES):
        for j in range(COLUMN_LANES):
            sums[j] = 0
        for i in range(n_rows):
            squared_distances(
                X + rows.points[i] * d, gathered + group * COLUMN_LANES * d, d, squares
            )
            for j in range(COLUMN_LANES):
                sums[j] += rows.weights[i] * sqrt(squares[j])
        for j in range(COLUMN_LANES):
            totals[j] += sums[j] * columns.weights[group * COLUMN_LANES + j]
    for j in range(COLUMN_LANES):
        total += totals[j]
    return total
