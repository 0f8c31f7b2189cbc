"""Flat clusters under the numbers that scikit-learn gives them."""

import numpy as np

from _hiercluster.buffers cimport Workspace
from _hiercluster.linkage.heap cimport Heap, HeapEntry, heap_change, heap_push
from _hiercluster.tree.merges cimport Merges


def undo_last_merges(Merges merges, Py_ssize_t n_clusters, bint by_node):
    """Each leaf's cluster once the last rows are undone, where 1 <= n_clusters <= n.

    A cluster's number is its root's rank if `by_node`, and otherwise its root's place in a heap of
    the roots, youngest on top, that is kept while the rows are undone.
    """
    cdef Py_ssize_t n = merges.n, n_kept = n - n_clusters, row, node, place, count = 0
    cdef Workspace workspace = Workspace()
    cdef Heap heap = Heap(
        <HeapEntry*>workspace.empty(n_clusters, sizeof(HeapEntry)), workspace.arange(n_clusters), 0
    )
    labels = np.full(2 * n - 1, -1, np.intp)
    cdef Py_ssize_t[::1] label = labels
    with nogil:
        heap_push(&heap, 0, -(2 * n - 2))
        for row in reversed(range(n_kept, n - 1)):
            heap_push(&heap, heap.size, -merges.child[row, 0])
            heap_change(&heap, heap.entries[0].item, -merges.child[row, 1])
        for place in range(n_clusters):
            label[<Py_ssize_t>-heap.entries[place].value] = place
        for node in range(n + n_kept if by_node else 0):
            if label[node] >= 0:
                label[node] = count
                count += 1
        for row in reversed(range(n_kept)):
            label[merges.child[row, 0]] = label[merges.child[row, 1]] = label[n + row]
    return labels[:n].copy()
