"""The flips of a tree that give the shortest path through its leaves (Bar-Joseph et al., 2001).

Leaves are named by their place in the tree's present order, so a node is a span of places. For
i < j in the two children of a node, the table holds

- at [i, j], the shortest path through that node's leaves from i to j (at first, their distance);
- at [j, i], the shortest path from i through all of i's child, and then one step on to j.

A path through a node that starts in one child ends in the other, so each is a min-plus product.
"""

cimport cython
from libc.math cimport INFINITY

import numpy as np

from _hiercluster.crew cimport Crew
from _hiercluster.metrics.layouts cimport condensed_place
from _hiercluster.tree.merges cimport Merges
from _hiercluster.tree.min_plus cimport Matrix, MinPlus, part, transposed

cdef enum:
    CELLS_PER_TASK = 1 << 16

cdef struct Span:
    Py_ssize_t start, size

cdef struct Distances:
    const double* condensed
    const Py_ssize_t* leaves
    Matrix table
    Py_ssize_t rows_per_task


cdef inline double distance(Distances* d, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    i, j = min(d.leaves[i], d.leaves[j]), max(d.leaves[i], d.leaves[j])
    return d.condensed[condensed_place(d.table.rows, i, j)]


cdef int fill_rows(void* context, Py_ssize_t task, int worker) except -1 nogil:
    cdef Distances d = (<Distances*>context)[0]
    cdef Py_ssize_t n = d.table.rows, i, j
    cdef double* row
    for i in range(task * d.rows_per_task, min((task + 1) * d.rows_per_task, n)):
        row = d.table.cells + i * d.table.row_stride
        row[i] = 0
        for j in range(i + 1, n):
            row[j] = distance(&d, i, j)
    return 0


@cython.final
cdef class Paths:
    cdef Merges merges
    cdef const Py_ssize_t[::1] start, leaves
    cdef double[:, ::1] table
    cdef Distances distances

    def __init__(self, Merges merges, const double[::1] y):
        cdef Py_ssize_t n = merges.n
        self.merges, self.start, self.leaves = merges, merges.starts(), merges.leaves()
        # An odd number of cache lines per row spreads a column over the whole cache.
        self.table = np.empty((n, 8 * ((n + 7) // 8 | 1)))
        self.distances = Distances(
            &y[0], &self.leaves[0],
            Matrix(&self.table[0, 0], n, n, self.table.shape[1], 1), 1 + CELLS_PER_TASK // n,
        )

    cdef inline Span span(self, Py_ssize_t node) noexcept nogil:
        cdef Span span
        span.start, span.size = self.start[node], self.merges.size[node]
        return span

    cdef inline Span half(self, Py_ssize_t node, int side) noexcept nogil:
        """A child's span. A leaf is both of its own halves."""
        cdef Py_ssize_t row = node - self.merges.n
        return self.span(node if row < 0 else self.merges.child[row, side])

    cdef inline Span far_half(self, Py_ssize_t node, Py_ssize_t place) noexcept nogil:
        return self.half(node, place < self.half(node, 1).start)

    cdef inline Matrix paths(self, Span a, Span b) noexcept nogil:
        cdef Matrix table = self.distances.table
        return part(
            table if a.start < b.start else transposed(table), a.start, a.size, b.start, b.size
        )

    cdef inline Matrix steps(self, Span a, Span b) noexcept nogil:
        return part(transposed(self.distances.table), a.start, a.size, b.start, b.size)

    cdef inline double path(self, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
        return self.table[min(i, j), max(i, j)]

    cdef int join(self, Py_ssize_t left, Py_ssize_t right, MinPlus product) except -1 nogil:
        cdef Span a = self.span(left), b = self.span(right), near, far
        cdef int side
        for side in range(min(a.size, 2)):
            near, far = self.half(left, side), self.half(left, 1 - side)
            product.multiply(self.paths(near, far), self.paths(far, b), self.steps(near, b))
        for side in range(min(b.size, 2)):
            near, far = self.half(right, side), self.half(right, 1 - side)
            product.multiply(self.steps(a, near), self.paths(near, far), self.paths(a, far))
        return 0

    cdef (Py_ssize_t, Py_ssize_t) best_ends(self) noexcept nogil:
        """Here and in `crossing`, ties keep the present order."""
        cdef Py_ssize_t n = self.merges.n, middle = self.half(2 * n - 2, 1).start
        cdef Py_ssize_t i, j, first = 0, last = n - 1
        cdef double least = INFINITY
        for i in range(middle):
            for j in reversed(range(middle, n)):
                if self.table[i, j] < least:
                    least, first, last = self.table[i, j], i, j
        return first, last

    cdef (Py_ssize_t, Py_ssize_t) crossing(
        self, Py_ssize_t left, Py_ssize_t right, Py_ssize_t i, Py_ssize_t j
    ) noexcept nogil:
        """Where the best path from i to j leaves `left`, and where it enters `right`."""
        cdef Span exits = self.far_half(left, i), entries = self.far_half(right, j)
        cdef Py_ssize_t place, leave = exits.start, enter = entries.start
        cdef double length, least = INFINITY
        for place in range(entries.start, entries.start + entries.size):
            length = self.table[place, i] + self.path(place, j)
            if length < least:
                least, enter = length, place
        least = INFINITY
        for place in range(exits.start, exits.start + exits.size):
            length = self.path(i, place) + distance(&self.distances, place, enter)
            if length <= least:
                least, leave = length, place
        return leave, enter


def best_flips(Merges merges, const double[::1] y, Crew crew):
    """Return which rows should swap their children, and the length of the path that results."""
    cdef Py_ssize_t n = merges.n, root = 2 * n - 2, row, left, right, i, j, leave, enter
    cdef Paths paths = Paths(merges, y)
    cdef MinPlus product = MinPlus(crew)
    flips = np.empty(n - 1, np.bool_)
    cdef unsigned char[::1] flip = flips.view(np.uint8)
    cdef Py_ssize_t[::1] first = np.empty(2 * n - 1, np.intp), last = np.empty(2 * n - 1, np.intp)
    cdef double pairs_done = 0
    with nogil:
        crew.run(fill_rows, &paths.distances, (n - 1) // paths.distances.rows_per_task + 1)
        for row in range(n - 1):
            left, right = merges.child[row, 0], merges.child[row, 1]
            paths.join(left, right, product)
            pairs_done += merges.size[left] * merges.size[right]
            crew.progress = (2 * pairs_done / n / n) ** 2  # Later pairs cost more.
            crew.checkpoint()

        first[root], last[root] = paths.best_ends()
        for row in reversed(range(n - 1)):
            left, right = merges.child[row, 0], merges.child[row, 1]
            i, j = first[n + row], last[n + row]
            flip[row] = i > j
            if i < j:
                leave, enter = paths.crossing(left, right, i, j)
                first[left], last[left], first[right], last[right] = i, leave, enter, j
            else:
                leave, enter = paths.crossing(left, right, j, i)
                first[right], last[right], first[left], last[left] = i, enter, leave, j
    return flips, paths.path(first[root], last[root])
