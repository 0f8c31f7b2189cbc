"""From merges between points to SciPy's linkage matrix."""

from libc.stdint cimport int64_t

import numpy as np

from _hiercluster.buffers cimport Workspace
from _hiercluster.linkage.union_find cimport find_root
from _hiercluster.metrics.addresses cimport address_of

cdef enum:
    FEW = 32  # Merges that are sorted sooner than NumPy can be called.


def linkage_matrix(const Py_ssize_t[:, ::1] pairs, heights, bint sort):
    """Name each merge's clusters, given one point of each. `sort` orders by height, stably."""
    cdef Py_ssize_t n = pairs.shape[0] + 1, row, merge, a, b
    cdef const double[::1] height = heights
    Z = np.empty((n - 1, 4))
    cdef double* rows = <double*>address_of(Z)
    cdef Workspace workspace = Workspace()
    cdef Py_ssize_t* parent = workspace.arange(2 * n - 1)
    cdef Py_ssize_t* order
    if sort and n > FEW:
        ranking = stable_order(heights)
        order = <Py_ssize_t*>address_of(ranking)
    else:
        order = workspace.arange(n)
        for merge in range(n - 1 if sort else 0):
            row = merge
            while row and height[merge] < height[order[row - 1]]:
                order[row] = order[row - 1]
                row -= 1
            order[row] = merge
    with nogil:
        for row in range(n - 1):
            merge = order[row]
            a = find_root(parent, pairs[merge, 0])
            b = find_root(parent, pairs[merge, 1])
            parent[a] = parent[b] = n + row
            rows[4 * row], rows[4 * row + 1] = min(a, b), max(a, b)
            rows[4 * row + 2] = height[merge]
            rows[4 * row + 3] = size_of(rows, n, a) + size_of(rows, n, b)
    return Z


cdef inline double size_of(const double* rows, Py_ssize_t n, Py_ssize_t cluster) noexcept nogil:
    return 1 if cluster < n else rows[4 * (cluster - n) + 3]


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
