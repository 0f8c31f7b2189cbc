"""Müllner's generic algorithm (arXiv:1109.2378), for methods whose heights may fall.

A heap holds a lower bound on each cluster's distance to those that it answers for. A bound is
confirmed, or renewed, only when it comes to the top.
"""

from libc.math cimport INFINITY

from _hiercluster.compiler cimport prefetch
from _hiercluster.linkage.heap cimport Heap, HeapEntry, heap_change, heap_pop, heapify
from _hiercluster.linkage.space cimport Neighbor, Space
from _hiercluster.linkage.union_find cimport find_root

cdef enum:
    CACHED_CLUSTERS = 100_000


def merge_by_heap(Space space):
    cdef Py_ssize_t n = space.n, x, y, i
    cdef Neighbor* neighbor = <Neighbor*>space.workspace.empty(n, sizeof(Neighbor))
    cdef Neighbor* seekers = <Neighbor*>space.workspace.empty(n, sizeof(Neighbor))
    cdef Heap heap = Heap(
        <HeapEntry*>space.workspace.empty(n, sizeof(HeapEntry)),
        <Py_ssize_t*>space.workspace.empty(n, sizeof(Py_ssize_t)),
        0,
    )
    with nogil:
        space.seek_all(neighbor)
        for x in range(space.n_seekers):
            if space.node[x] >= 0:
                heap.entries[heap.size] = HeapEntry(neighbor[x].distance, x)
                heap.size += 1
        heapify(&heap)

        while space.forest.n_merges < n - 1:
            x = confirmed_top(space, &heap, neighbor)
            y = neighbor[x].cluster
            heap_pop(&heap)
            space.merge(x, y)
            for i in range(space.undercut(y, seekers)):
                neighbor[seekers[i].cluster].cluster = y
                heap_change(&heap, seekers[i].cluster, seekers[i].distance)
            if y < space.n_seekers and space.forest.n_merges < n - 1:
                renew(space, &heap, neighbor, y)


cdef inline void look_ahead(Space space, Heap* heap, Neighbor* neighbor) noexcept nogil:
    """Merges come in no spatial order, so in a large space each would start with cache misses."""
    cdef Py_ssize_t at
    if heap.size > CACHED_CLUSTERS:
        for at in range(7):
            prefetch(&neighbor[heap.entries[at].item])
            prefetch(&heap.position[heap.entries[at].item])
            space.expect(heap.entries[at].item, at < 3)


cdef inline int renew(Space space, Heap* heap, Neighbor* neighbor, Py_ssize_t x) except -1 nogil:
    look_ahead(space, heap, neighbor)
    space.seek(x, &neighbor[x])
    heap_change(heap, x, neighbor[x].distance if neighbor[x].cluster >= 0 else INFINITY)
    return 0


cdef Py_ssize_t confirmed_top(Space space, Heap* heap, Neighbor* neighbor) except -1 nogil:
    """One cluster of a closest pair; `neighbor` holds the other."""
    cdef Py_ssize_t x, y, renewed = -1, renewals = 0
    while True:
        x = heap.entries[0].item
        y = neighbor[x].cluster
        if y >= 0:
            y = neighbor[x].cluster = find_root(space.successor, y)
            # Only distances that change under us can need more renewals than there are bounds.
            if x == renewed or renewals > heap.size:
                return x
            if heap.entries[0].value == space.distance(x, y):
                return x
        renew(space, heap, neighbor, x)
        renewed = x
        renewals += 1
        if renewals % 64 == 0:
            space.crew.checkpoint()
