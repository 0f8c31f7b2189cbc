# build: vectorised
"""SciPy's own value for a pair of clusters, to the last bit, for calls too close to make otherwise.

A replay costs the product of the two sizes.
"""

cimport cython
from libc.math cimport INFINITY, sqrt

from _hiercluster.linkage.folding cimport fold, new_folder, new_side, unfold
from _hiercluster.linkage.forest cimport Merge, merge_of
from _hiercluster.linkage.formulas cimport WARD
from _hiercluster.spaces.point_columns cimport (
    COLUMN_LANES,
    gather_columns,
    padded,
    squared_distances,
)
from _hiercluster.spaces.splitting cimport BLOCK_PAIRS, BLOCK_SIDE

import numpy as np

cdef enum:
    MOST_ROWS = 182  # The square root of BLOCK_PAIRS.
    WORTH_GATHERING = 4


@cython.final
cdef class Replay(Splitter):
    cdef int prepare(self, Points points, const double* X, Py_ssize_t d) except -1:
        cdef Py_ssize_t n = points.n, side = min(n, BLOCK_SIDE), worker
        cdef Bench* bench
        self.points, self.X, self.d = points, X, d
        self.block_pairs = BLOCK_PAIRS / max(1, points.cost / 64)
        self.noise = <double*>self.workspace.empty(n, sizeof(double))
        self.unsettled = <Py_ssize_t*>self.workspace.empty(n, sizeof(Py_ssize_t))
        self.benches = <Bench*>self.workspace.empty(self.crew.size, sizeof(Bench))
        for worker in range(self.crew.size):
            bench = &self.benches[worker]
            bench.rows = new_side(self.workspace, MOST_ROWS)
            bench.columns = new_side(self.workspace, side)
            bench.folder = new_folder(self.workspace, MOST_ROWS, side)
            bench.table = <double*>self.workspace.empty(
                BLOCK_PAIRS + 2 * COLUMN_LANES * MOST_ROWS, sizeof(double)
            )
            if X != NULL:
                bench.gathered = <double*>self.workspace.empty(padded(side) * d, sizeof(double))
        return 0

    cdef double exact(self, Py_ssize_t a, Py_ssize_t b) except? -1 nogil:
        if self.method == WARD:
            settle_heights_within(self, a)
            settle_heights_within(self, b)
        return self.distance(a, b)

    cdef int settle_close_heights(self) except -1:
        """Replay each height that might sort differently from SciPy's."""
        cdef Py_ssize_t n_merges = self.forest.n_merges, k, previous = 0, rank
        cdef Merge* merges = self.forest.merges
        lows = np.empty(n_merges)
        cdef double[::1] low = lows
        cdef unsigned char[::1] is_close = np.zeros(n_merges, np.uint8)
        cdef double highest = -INFINITY
        for k in range(n_merges):
            low[k] = merges[k].height - self.noise[k]
        cdef const Py_ssize_t[::1] order = lows.argsort()
        with nogil:
            for rank in range(n_merges):
                k = order[rank]
                if low[k] <= highest:
                    is_close[k] = is_close[previous] = True
                highest = max(highest, merges[k].height + self.noise[k])
                previous = k
            for k in range(n_merges):
                if is_close[k] and self.noise[k]:
                    merges[k].height = self.exact(merges[k].left, merges[k].right)
                    self.noise[k] = 0
                    self.crew.checkpoint()
        return 0

    cdef double block(self, Py_ssize_t narrow, Py_ssize_t wide, int worker) except? -1 nogil:
        cdef Bench* bench = &self.benches[worker]
        cdef Side* rows = &bench.rows
        cdef Side* columns = &bench.columns
        cdef Py_ssize_t stride, i, j
        if wide < self.forest.n:
            return self.points.between(narrow, wide)
        rows.n_points = rows.n_steps = columns.n_points = columns.n_steps = 0
        unfold(self.forest, narrow, rows)
        unfold(self.forest, wide, columns)
        stride = padded(columns.n_points) + 8  # An odd number of cache lines.
        if self.X != NULL and rows.n_points * columns.n_points >= WORTH_GATHERING:
            fill_euclidean(self.X, self.d, bench, stride)
        else:
            for i in range(rows.n_points):
                for j in range(columns.n_points):
                    bench.table[i * stride + j] = self.points.between(
                        rows.points[i], columns.points[j]
                    )
        fold(self.method, self.forest, rows, columns, bench.table, stride, &bench.folder)
        return bench.table[0]


cdef void fill_euclidean(
    const double* X, Py_ssize_t d, Bench* bench, Py_ssize_t stride
) noexcept nogil:
    cdef double squares[COLUMN_LANES]
    cdef Py_ssize_t count = bench.columns.n_points, i, group, j
    cdef double* row
    gather_columns(X, d, bench.columns.points, count, bench.gathered)
    for i in range(bench.rows.n_points):
        row = bench.table + i * stride
        for group in range(padded(count) // COLUMN_LANES):
            squared_distances(
                X + bench.rows.points[i] * d, bench.gathered + group * COLUMN_LANES * d, d, squares
            )
            for j in range(COLUMN_LANES):
                row[group * COLUMN_LANES + j] = sqrt(squares[j])


cdef inline bint is_unsettled(Replay replay, Py_ssize_t node) noexcept nogil:
    return node >= replay.forest.n and replay.noise[node - replay.forest.n] != 0


cdef int settle_heights_within(Replay replay, Py_ssize_t root) except -1 nogil:
    """Ward's update uses the heights of earlier merges, so they must be SciPy's first."""
    cdef Py_ssize_t* stack = replay.unsettled
    cdef Py_ssize_t depth = is_unsettled(replay, root)
    cdef Merge* merge
    stack[0] = root
    while depth:
        merge = merge_of(replay.forest, stack[depth - 1])
        if is_unsettled(replay, merge.left):
            stack[depth] = merge.left
            depth += 1
        elif is_unsettled(replay, merge.right):
            stack[depth] = merge.right
            depth += 1
        else:
            depth -= 1
            merge.height = replay.distance(merge.left, merge.right)
            replay.noise[stack[depth] - replay.forest.n] = 0
    return 0
