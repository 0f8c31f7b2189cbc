# build: vectorised
"""From merges between points to SciPy's linkage matrix."""

from libc.stdint cimport int64_t

import numpy as np

from _hiercluster.buffers cimport Workspace
from _hiercluster.keys cimport key_of
from _hiercluster.linkage.formulas cimport is_reducible
from _hiercluster.linkage.union_find cimport find_root
from _hiercluster.metrics.addresses cimport address_of

cdef object empty = np.empty

cdef enum:
    FEW = 128  # Merges that are ranked by counting sooner than NumPy sorts them.

cdef struct Edges:
    const Py_ssize_t* ends
    const double* heights
    Py_ssize_t count
    const Py_ssize_t* order


def linkage_matrix(
    const Py_ssize_t[:, ::1] pairs, heights, bint sort, n=None, bint oriented=False
):
    """Name each merge's clusters, given one point of each. `sort` orders by height, stably.

    With `n`, the pairs connect so many points, and those that join nothing new are skipped. If
    `oriented`, a row's children keep the order of its pair.
    """
    cdef const double[::1] height = heights
    cdef Edges edges = Edges(NULL, NULL, pairs.shape[0], NULL)
    if edges.count:
        edges.ends, edges.heights = &pairs[0, 0], &height[0]
    return label(edges, n or edges.count + 1, sort, oriented, Workspace())


cpdef label_space(Space space):
    """The linkage matrix of a space that has made all its merges."""
    cdef Py_ssize_t count = space.n - 1
    cdef Py_ssize_t* pairs = <Py_ssize_t*>space.workspace.empty(2 * count, sizeof(Py_ssize_t))
    cdef double* heights = <double*>space.workspace.empty(count, sizeof(double))
    space.list_merges(pairs, heights)
    cdef Edges edges = Edges(pairs, heights, count, NULL)
    return label(edges, space.n, is_reducible(space.method), False, space.workspace)


cdef label(Edges edges, Py_ssize_t n, bint sort, bint oriented, Workspace workspace):
    Z = empty((n - 1, 4))
    cdef double* rows = <double*>address_of(Z)
    cdef Py_ssize_t* parent = workspace.arange(2 * n - 1)
    cdef Py_ssize_t order[FEW]
    if edges.count <= FEW:
        if sort:
            rank_by_counting(edges.heights, edges.count, order)
            edges.order = order
        write_rows(&edges, n, oriented, parent, rows)
        return Z
    if sort:
        ranking = stable_order(np.asarray(<double[:edges.count]><double*>edges.heights))
        edges.order = <const Py_ssize_t*>address_of(ranking)
    with nogil:
        write_rows(&edges, n, oriented, parent, rows)
    return Z


cdef void rank_by_counting(
    const double* values, Py_ssize_t count, Py_ssize_t* order
) noexcept nogil:
    cdef int64_t keys[FEW]
    cdef Py_ssize_t n_placed[FEW]  # Of the values that share a rank.
    cdef Py_ssize_t i, j, rank
    for i in range(count):
        keys[i], n_placed[i] = key_of(values[i]), 0
    for i in range(count):
        rank = 0
        for j in range(count):
            rank += keys[j] < keys[i]
        order[rank + n_placed[rank]] = i
        n_placed[rank] += 1


cdef void write_rows(
    const Edges* edges, Py_ssize_t n, bint oriented, Py_ssize_t* parent, double* rows
) noexcept nogil:
    cdef Py_ssize_t row = 0, rank, edge, a, b
    for rank in range(edges.count):
        edge = rank if edges.order == NULL else edges.order[rank]
        a, b = find_root(parent, edges.ends[2 * edge]), find_root(parent, edges.ends[2 * edge + 1])
        if a == b:
            continue
        parent[a] = parent[b] = n + row
        rows[4 * row] = a if oriented else min(a, b)
        rows[4 * row + 1] = b if oriented else max(a, b)
        rows[4 * row + 2] = edges.heights[edge]
        rows[4 * row + 3] = size_of(rows, n, a) + size_of(rows, n, b)
        row += 1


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
