"""A private, checked copy of a linkage matrix, and the simplest walks over it."""

cimport cython
from libc.math cimport isnan

import numpy as np


@cython.final
cdef class Merges:
    def __init__(self, const double[:, ::1] Z, bint check_counts):
        self.n = Z.shape[0] + 1
        self.child = self.children = np.empty((self.n - 1, 2), np.intp)
        self.height = self.heights = np.empty(self.n - 1)
        self.size = self.sizes = np.empty(2 * self.n - 1, np.intp)
        cdef unsigned char[::1] used = np.zeros(2 * self.n - 1, np.uint8)
        with nogil:
            self.faulty_row = self._read(Z, check_counts, &used[0])

    cdef Py_ssize_t _read(
        self, const double[:, ::1] Z, bint check_counts, unsigned char* used
    ) noexcept nogil:
        cdef Py_ssize_t n = self.n, row, side, node, count
        cdef Py_ssize_t* size = &self.size[0]
        cdef double value
        for node in range(n):
            size[node] = 1
        for row in range(n - 1):
            count = 0
            for side in range(2):
                value = Z[row, side]
                if not 0 <= value < n + row:
                    return row
                node = <Py_ssize_t>value
                if node != value or used[node]:
                    return row
                used[node] = True
                self.child[row, side] = node
                count += size[node]
            size[n + row] = count
            self.height[row] = Z[row, 2]
            if isnan(self.height[row]) or (check_counts and Z[row, 3] != count):
                return row
        return -1

    def starts(self):
        """Where each node's leaves begin, in the left-to-right order of the leaves."""
        starts = np.empty(2 * self.n - 1, np.intp)
        cdef Py_ssize_t[::1] start = starts
        cdef Py_ssize_t n = self.n, row, left
        with nogil:
            start[2 * n - 2] = 0
            for row in reversed(range(n - 1)):
                left = self.child[row, 0]
                start[left] = start[n + row]
                start[self.child[row, 1]] = start[n + row] + self.size[left]
        return starts

    def leaves(self):
        """The leaves from left to right."""
        leaves = np.empty(self.n, np.intp)
        leaves[self.starts()[:self.n]] = np.arange(self.n)
        return leaves

    def depths(self):
        """How many merges lie above each row."""
        depths = np.zeros(2 * self.n - 1, np.intp)
        cdef Py_ssize_t[::1] depth = depths
        cdef Py_ssize_t n = self.n, row
        with nogil:
            for row in reversed(range(n - 1)):
                depth[self.child[row, 0]] = depth[self.child[row, 1]] = depth[n + row] + 1
        return depths[n:]

    def max_below(self, values):
        """For each row, the greatest of the values at it and at the rows beneath it."""
        maxima = np.array(values, np.float64)
        cdef double[::1] most = maxima
        cdef Py_ssize_t n = self.n, row, side, below
        with nogil:
            for row in range(n - 1):
                for side in range(2):
                    # A leaf stands for the row itself, which spares an unpredictable branch.
                    below = self.child[row, side] - n
                    below = row if below < 0 else below
                    most[row] = max(most[row], most[below])
        return maxima

    def min_above(self, values):
        """For each row, the least of the values at it and at the rows above it."""
        minima = np.array(values, np.float64)
        cdef double[::1] least = minima
        cdef Py_ssize_t n = self.n, row, side, below
        with nogil:
            for row in reversed(range(n - 1)):
                for side in range(2):
                    below = self.child[row, side] - n
                    below = row if below < 0 else below
                    least[below] = min(least[below], least[row])
        return minima

    def shared_labels(self, leaf_labels):
        """For each node, its leftmost leaf's label, and whether all of its leaves have it."""
        cdef Py_ssize_t n = self.n, row, left, right
        labels, flags = np.empty(2 * n - 1, np.intp), np.ones(2 * n - 1, np.uint8)
        labels[:n] = leaf_labels
        cdef Py_ssize_t[::1] label = labels
        cdef unsigned char[::1] is_shared = flags
        with nogil:
            for row in range(n - 1):
                left, right = self.child[row, 0], self.child[row, 1]
                label[n + row] = label[left]
                is_shared[n + row] = (
                    is_shared[left] & is_shared[right] & (label[left] == label[right])
                )
        return labels, flags.view(np.bool_)
