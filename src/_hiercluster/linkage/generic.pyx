"""Müllner's generic algorithm (arXiv:1109.2378), for methods whose heights may fall.

A heap holds a lower bound on each cluster's distance to those that it answers for. A bound is
confirmed, or renewed, only when it comes to the top.

Where the order of ties is free, the heap holds only a band of the lowest bounds at a time. It then
fits the cache, and the next band's stale bounds can be renewed together.
"""

cimport cython
from libc.math cimport INFINITY

from _hiercluster.compiler cimport prefetch
from _hiercluster.linkage.heap cimport Heap, HeapEntry, heap_change, heap_pop, heap_push, heapify
from _hiercluster.linkage.space cimport Neighbor, Space
from _hiercluster.linkage.union_find cimport find_root

from _hiercluster.linkage.space import TooManyTies

cdef enum:
    SAMPLE = 256
    BANDS = 6  # A band is this share of the live clusters,
    LEAST_BAND = 2048  # or this many.
    CACHED_CLUSTERS = 50_000


def merge_by_heap(Space space):
    cdef Bounds bounds = Bounds(space)
    while space.forest.n_merges < space.n - 1:
        bounds.choose_band()
        with nogil:
            bounds.fill_heap()
            bounds.merge_band()


@cython.final
cdef class Bounds:
    cdef Space space
    cdef Heap heap
    cdef double ceiling  # Every bound up to this is in the heap.
    cdef Neighbor* neighbor
    cdef Py_ssize_t* sought_at  # The first node that a cluster's bound knows nothing of.
    cdef Neighbor* seekers
    cdef Py_ssize_t* live
    cdef Py_ssize_t n_live

    def __init__(self, Space space):
        cdef Py_ssize_t n = space.n, x
        self.space = space
        self.heap.entries = <HeapEntry*>space.workspace.empty(n, sizeof(HeapEntry))
        self.heap.position = space.workspace.indices(n, -1)
        self.neighbor = <Neighbor*>space.workspace.empty(n, sizeof(Neighbor))
        self.seekers = <Neighbor*>space.workspace.empty(n, sizeof(Neighbor))
        self.sought_at = space.workspace.indices(n, n + space.forest.n_merges)
        self.live = space.workspace.indices(n, 0)
        for x in range(space.n_seekers):
            self.live[self.n_live] = x
            self.n_live += space.node[x] >= 0
        if space.forest.n_merges < n - 1:
            with nogil:
                space.seek_all(self.live, self.n_live, self.neighbor)

    cdef int choose_band(self) except -1:
        cdef Py_ssize_t count = self.space.n - self.space.forest.n_merges, i, x
        self.ceiling = INFINITY
        if self.space.is_order_free and count > 2 * LEAST_BAND:
            sample = []
            for i in range(SAMPLE):
                x = find_root(self.space.successor, self.live[i * self.n_live // SAMPLE])
                sample.append(self.neighbor[x].distance)
            self.ceiling = sorted(sample)[max(SAMPLE // BANDS, SAMPLE * LEAST_BAND // count)]
        return 0

    cdef int fill_heap(self) except -1 nogil:
        cdef Py_ssize_t* stale = <Py_ssize_t*>self.seekers
        cdef Py_ssize_t* live = self.live
        cdef HeapEntry* entries = self.heap.entries
        cdef Py_ssize_t n_live = 0, n_stale = 0, size = 0, i, x
        cdef bint is_live
        for i in range(self.heap.size):
            self.heap.position[entries[i].item] = -1
        for i in range(self.n_live):
            x = live[n_live] = entries[size].item = live[i]
            is_live = self.space.node[x] >= 0
            n_live += is_live
            size += is_live & (self.neighbor[x].distance <= self.ceiling)
        if self.space.is_order_free:
            for i in range(size):
                stale[n_stale] = entries[i].item
                n_stale += self.is_stale(entries[i].item)
            self.space.seek_all(stale, n_stale, self.neighbor)
            for i in range(n_stale):
                self.sought_at[stale[i]] = self.space.n + self.space.forest.n_merges
        for i in range(size):
            entries[i].value = self.neighbor[entries[i].item].distance
        self.n_live, self.heap.size = n_live, size
        heapify(&self.heap)
        return 0

    cdef inline bint is_stale(self, Py_ssize_t x) noexcept nogil:
        return not 0 <= self.space.node[self.neighbor[x].cluster] < self.sought_at[x]

    cdef int merge_band(self) except -1 nogil:
        cdef Py_ssize_t x, y, i, renewed = -1, renewals = 0
        while self.heap.size and self.heap.entries[0].value <= self.ceiling:
            x = self.heap.entries[0].item
            # Only distances that change under us can need more renewals than there are bounds.
            if x != renewed and renewals <= self.heap.size and not self.is_confirmed(x):
                self.renew(x)
                renewed, renewals = x, renewals + 1
                if renewals % 64 == 0:
                    self.space.crew.checkpoint()
                continue
            y = self.neighbor[x].cluster = find_root(self.space.successor, self.neighbor[x].cluster)
            if self.space.tie_margin:
                self.require_no_rival(1)
                self.require_no_rival(2)
            heap_pop(&self.heap)
            self.space.merge(x, y)
            if self.space.forest.n_merges == self.space.n - 1:
                break
            for i in range(self.space.undercut(y, self.seekers)):
                self.neighbor[self.seekers[i].cluster].cluster = y
                heap_change(&self.heap, self.seekers[i].cluster, self.seekers[i].distance)
            if y < self.space.n_seekers:
                self.renew(y)
            renewed, renewals = -1, 0
        return 0

    cdef inline int is_confirmed(self, Py_ssize_t x) except -1 nogil:
        if self.space.is_order_free:
            return not self.is_stale(x)
        cdef Py_ssize_t y = find_root(self.space.successor, self.neighbor[x].cluster)
        return self.heap.entries[0].value == self.space.distance(x, y)

    cdef inline int renew(self, Py_ssize_t x) except -1 nogil:
        if self.space.n > CACHED_CLUSTERS:
            self.look_ahead()
        self.space.seek(x, &self.neighbor[x])
        self.sought_at[x] = self.space.n + self.space.forest.n_merges
        if self.heap.position[x] >= 0:
            heap_change(&self.heap, x, self.neighbor[x].distance)
        elif self.neighbor[x].distance <= self.ceiling:
            heap_push(&self.heap, x, self.neighbor[x].distance)
        return 0

    cdef inline void look_ahead(self) noexcept nogil:
        """Merges come in no spatial order, so each would start with a run of cache misses."""
        cdef Py_ssize_t at, x
        for at in range(min(self.heap.size, 15)):
            x = self.heap.entries[at].item
            if at < 7:
                self.space.expect(x, at < 3)
                self.space.expect(self.neighbor[x].cluster, at < 3)
            else:
                prefetch(&self.neighbor[x])
                prefetch(&self.sought_at[x])

    cdef int require_no_rival(self, Py_ssize_t at) except -1 nogil:
        """From this entry down, no bound may be close to the top but that of the top's own pair."""
        cdef HeapEntry* entries = self.heap.entries
        cdef double limit = entries[0].value * (1 + self.space.tie_margin)
        if at >= self.heap.size or entries[at].value > limit:
            return 0
        cdef Py_ssize_t x = entries[0].item, y = entries[at].item
        if y != self.neighbor[x].cluster or self.neighbor[y].cluster != x:
            with gil:
                raise TooManyTies
        self.require_no_rival(2 * at + 1)
        return self.require_no_rival(2 * at + 2)
