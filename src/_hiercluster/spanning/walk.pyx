"""Prim's order of the points, from a graph that holds every minimum spanning tree."""

from libc.stdint cimport int64_t

import numpy as np

from _hiercluster.buffers cimport Workspace
from _hiercluster.crew cimport Crew
from _hiercluster.keys cimport value_of
from _hiercluster.linkage.heap cimport Heap, HeapEntry, heap_change, heap_pop, heap_push

cdef enum:
    INDEX_BITS = 31

cdef struct Link:
    int to
    int level

cdef int UNSEEN = 2 ** 31 - 1, JOINED = -1


def walk_graph(
    const int[:, :] ends, const int[::1] levels, const Py_ssize_t[::1] rows, Crew crew not None
):
    """Return the rows in the order that they join, and the level of each but the first.

    Edges join places in `rows`, which is a permutation. Levels rank the edges' lengths.
    """
    cdef Py_ssize_t n = rows.shape[0], n_edges = ends.shape[0], edge, place = 0, step, i
    cdef Workspace workspace = Workspace()
    cdef Py_ssize_t* first = workspace.indices(n + 2, 0)
    cdef Link* links = <Link*>workspace.empty(2 * n_edges, sizeof(Link))
    cdef int* gap = <int*>workspace.empty(n, sizeof(int))
    cdef Heap heap = Heap(<HeapEntry*>workspace.empty(n, sizeof(HeapEntry)), workspace.arange(n), 0)
    order, joined_at = np.zeros(n, np.intp), np.empty(n - 1, np.intp)
    cdef Py_ssize_t[::1] joined = order, level = joined_at
    cdef Link link
    with nogil:
        for edge in range(n_edges):
            for i in range(2):
                first[ends[edge, i] + 2] += 1
        for i in range(n):
            first[i + 2] += first[i + 1]
            gap[i] = UNSEEN
            if rows[i] == 0:
                place = i
        for edge in range(n_edges):
            for i in range(2):
                links[first[ends[edge, i] + 1]] = Link(ends[edge, 1 - i], levels[edge])
                first[ends[edge, i] + 1] += 1
        for step in range(n - 1):
            gap[place] = JOINED
            for i in range(first[place], first[place + 1]):
                link = links[i]
                if link.level < gap[link.to]:
                    if gap[link.to] == UNSEEN:
                        heap_push(&heap, link.to, priority(link.level, rows[link.to]))
                    else:
                        heap_change(&heap, link.to, priority(link.level, rows[link.to]))
                    gap[link.to] = link.level
            place = heap.entries[0].item
            heap_pop(&heap)
            joined[step + 1], level[step] = rows[place], gap[place]
            if step % 4096 == 0:
                crew.checkpoint()
    return order, joined_at


cdef inline double priority(int64_t level, int64_t row) noexcept nogil:
    """Orders by level, then row. The offset keeps clear of subnormal numbers."""
    return value_of((<int64_t>1 << 52) + (level << INDEX_BITS) + row)
