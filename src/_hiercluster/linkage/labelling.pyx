"""From merges between points to SciPy's linkage matrix."""

from libc.stdint cimport int64_t

import numpy as np

from _hiercluster.linkage.union_find cimport find_root


def linkage_matrix(const Py_ssize_t[:, ::1] pairs, heights, bint sort):
    """Name each merge's clusters, given one point of each. `sort` orders by height, stably."""
    cdef Py_ssize_t n = pairs.shape[0] + 1, row, merge, a, b
    Z = np.empty((n - 1, 4))
    cdef double[:, ::1] rows = Z
    cdef const double[::1] height = heights
    cdef const Py_ssize_t[::1] order = stable_order(heights) if sort else np.arange(n - 1)
    cdef Py_ssize_t[::1] parent = np.arange(2 * n - 1)
    with nogil:
        for row in range(n - 1):
            merge = order[row]
            a = find_root(&parent[0], pairs[merge, 0])
            b = find_root(&parent[0], pairs[merge, 1])
            parent[a] = parent[b] = n + row
            rows[row, 0] = min(a, b)
            rows[row, 1] = max(a, b)
            rows[row, 2] = height[merge]
            rows[row, 3] = (1 if a < n else rows[a - n, 3]) + (1 if b < n else rows[b - n, 3])
    return Z


def stable_order(values):
    """A stable argsort, made of NumPy's vectorised sorts, which are unstable but far quicker."""
    cdef Py_ssize_t n = len(values), i
    if n < 512:
        return values.argsort(kind="stable")
    order = values.argsort()
    keys = np.empty(n, np.int64)
    cdef const double[::1] value = values
    cdef const Py_ssize_t[::1] place = order
    cdef int64_t[::1] key = keys
    cdef int64_t rank = 0
    with nogil:
        for i in range(n):
            rank += i > 0 and value[place[i]] != value[place[i - 1]]
            key[i] = rank << 32 | place[i]
    if rank == n - 1:
        return order
    keys.sort()
    keys &= 0xFFFFFFFF
    return keys.astype(np.intp, copy=False)
