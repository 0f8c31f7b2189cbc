"""Agglomeration along the edges of a connected graph."""

cimport cython
from libc.math cimport sqrt
from libc.stdlib cimport qsort

import numpy as np

from _hiercluster.buffers cimport Workspace
from _hiercluster.crew cimport Crew
from _hiercluster.graphs.queue cimport Candidate, Queue, dequeue, enqueue, order_queue
from _hiercluster.linkage.formulas cimport MEDIAN, WARD, Method, merged_distance

cdef enum:
    NONE = -1

# Edge e has the ends 2e and 2e + 1. The ends that a cluster owns form a linked list.
cdef struct End:
    int owner  # NONE once the edge is inside a cluster, or has been combined with another.
    int next

cdef struct Neighbor:
    int cluster
    int end  # The merged cluster's.


@cython.final
cdef class Contraction:
    """Edges are pairs (newer, older) of points, in ascending order, without repeats.

    Give `lengths`, which are overwritten, for complete, average and weighted linkage, and the rows
    `X` for the others. Stale candidates are dropped when the queue reaches `queue_room`.
    """

    cdef Method method
    cdef Py_ssize_t n, d, queue_room
    cdef Workspace workspace
    cdef Queue queue
    cdef End* ends
    cdef double[::1] lengths
    cdef double[:, ::1] sums, centres
    cdef Neighbor* neighbors
    # Per cluster.
    cdef double* size  # 0 once it has merged.
    cdef Py_ssize_t* first_end
    cdef Py_ssize_t* slot  # Its row of `sums` and `centres`.
    cdef Py_ssize_t* listed_at  # Its place among `neighbors`, if it is there.

    def __init__(
        self, Py_ssize_t n, const Py_ssize_t[:, ::1] edges, int method, Py_ssize_t queue_room,
        lengths=None, X=None,
    ):
        cdef Py_ssize_t n_edges = edges.shape[0], end, edge
        self.n, self.method, self.queue_room = n, <Method>method, queue_room
        if X is None:
            self.lengths = lengths
        else:
            self.d = X.shape[1]
            self.sums, self.centres = X.astype(np.float64), X.astype(np.float64)
        self.workspace = Workspace()
        self.queue = Queue(
            <Candidate*>self.workspace.empty(queue_room + n, sizeof(Candidate)), n_edges, self.d > 0
        )
        self.ends = <End*>self.workspace.empty(2 * n_edges, sizeof(End))
        self.neighbors = <Neighbor*>self.workspace.empty(n, sizeof(Neighbor))
        self.size, self.slot = self.workspace.full(2 * n, 1), self.workspace.arange(2 * n)
        self.first_end = self.workspace.indices(2 * n, NONE)
        self.listed_at = self.workspace.indices(2 * n, 0)
        with nogil:
            for edge in range(n_edges):
                for end in range(2):
                    self.attach(2 * edge + end, edges[edge, end])
                self.queue.entries[edge] = self.candidate(2 * edge)
            order_queue(&self.queue)

    def merge_all(self, Crew crew not None):
        """Return the linkage matrix."""
        Z = np.empty((self.n - 1, 4))
        cdef double[:, ::1] rows = Z
        cdef Py_ssize_t n = self.n, merged
        cdef Candidate best
        cdef double* row
        cdef double height
        with nogil:
            for merged in range(n, 2 * n - 1):
                best = dequeue(&self.queue)
                while self.is_stale(best):
                    best = dequeue(&self.queue)
                self.merge(best.first, best.second, merged)
                height = best.value
                if self.d:
                    height = sqrt(2 * height if self.method == WARD else height)
                row = &rows[merged - n, 0]
                row[0], row[1], row[2], row[3] = best.second, best.first, height, self.size[merged]
                if self.queue.size > self.queue_room:
                    self.drop_stale()
                crew.progress = (merged - n) / <double>n
                crew.checkpoint()
        return Z

    cdef void merge(self, int a, int b, int merged) noexcept nogil:
        cdef Py_ssize_t count = self.list_neighbors(b, a, self.list_neighbors(a, b, 0)), i
        self.size[merged] = self.size[a] + self.size[b]
        self.size[a] = self.size[b] = 0
        if self.d:
            self.merge_centres(self.slot[a], self.slot[b], self.size[merged])
            self.slot[merged] = self.slot[a]
        else:  # The order of arrival decides ties.
            qsort(self.neighbors, count, sizeof(Neighbor), by_cluster)
        for i in range(count):
            self.attach(self.neighbors[i].end, merged)
            enqueue(&self.queue, self.candidate(self.neighbors[i].end))

    cdef Py_ssize_t list_neighbors(self, int own, int partner, Py_ssize_t count) noexcept nogil:
        """Extend the list of `count` neighbours, which are the partner's, and return its length."""
        cdef int end = self.first_end[own], other, kept
        cdef Py_ssize_t at
        while end != NONE:
            other = self.ends[end ^ 1].owner
            if other != NONE and other != partner:
                at = self.listed_at[other]
                if at < count and self.neighbors[at].cluster == other:
                    self.ends[end].owner = NONE
                    if not self.d:
                        kept = self.neighbors[at].end // 2
                        self.lengths[kept] = merged_distance(
                            self.method, self.lengths[kept], self.lengths[end // 2], 0,
                            self.size[partner], self.size[own], 0,
                        )
                else:
                    self.neighbors[count], self.listed_at[other] = Neighbor(other, end), count
                    count += 1
            end = self.ends[end].next
        return count

    cdef void merge_centres(self, Py_ssize_t into, Py_ssize_t other, double size) noexcept nogil:
        cdef Py_ssize_t k
        for k in range(self.d):
            if self.method == MEDIAN:
                self.centres[into, k] = 0.5 * (self.centres[into, k] + self.centres[other, k])
            else:
                self.sums[into, k] += self.sums[other, k]
                self.centres[into, k] = self.sums[into, k] / size

    cdef inline void attach(self, int end, int cluster) noexcept nogil:
        self.ends[end] = End(cluster, self.first_end[cluster])
        self.first_end[cluster] = end

    cdef inline Candidate candidate(self, int end) noexcept nogil:
        """The merge across an edge, given its newer cluster's end."""
        cdef int a = self.ends[end].owner, b = self.ends[end ^ 1].owner
        if not self.d:
            return Candidate(self.lengths[end // 2], a, b)
        cdef double total = 0, gap
        cdef Py_ssize_t k
        for k in range(self.d):
            gap = self.centres[self.slot[a], k] - self.centres[self.slot[b], k]
            total += gap * gap
        if self.method == WARD:
            total *= self.size[a] * self.size[b] / (self.size[a] + self.size[b])
        return Candidate(total, a, b)

    cdef inline bint is_stale(self, Candidate entry) noexcept nogil:
        return self.size[entry.first] == 0 or self.size[entry.second] == 0

    cdef void drop_stale(self) noexcept nogil:
        cdef Py_ssize_t kept = 0, i
        for i in range(self.queue.size):
            self.queue.entries[kept] = self.queue.entries[i]
            kept += not self.is_stale(self.queue.entries[i])
        self.queue.size = kept
        order_queue(&self.queue)


cdef int by_cluster(const void* a, const void* b) noexcept nogil:
    return (<const Neighbor*>a).cluster - (<const Neighbor*>b).cluster
