"""What the clustering algorithms ask of a set of clusters. Each file in spaces/ answers its way."""

from libc.math cimport INFINITY, fabs

import numpy as np

from _hiercluster.linkage.forest cimport Merge, size_of
from _hiercluster.metrics.addresses cimport address_of

OVERFLOW = "The distances are too large: merge heights overflow. Rescale them."


class TooManyTies(Exception):
    """Only the space of cached rows would settle these ties as SciPy does, or as soon."""


cdef class Space:
    cdef int start(self, Py_ssize_t n, Method method, Crew crew) except -1:
        self.workspace = Workspace()
        self.crew = crew
        self.method = method
        self.n = self.n_seekers = self.forest.n = n
        self.forest.merges = <Merge*>self.workspace.empty(n - 1, sizeof(Merge))
        self.node = self.workspace.arange(n)
        self.successor = self.workspace.arange(n)
        return 0

    cdef Py_ssize_t nearest(self, Py_ssize_t x, Py_ssize_t previous) except -1 nogil:
        """The cluster nearest to x. Ties go to `previous` (-1 for none), then the lowest index.

        The answer is x itself if the nearest may lie outside this space.
        """
        raise NotImplementedError

    cdef int seek(self, Py_ssize_t x, Neighbor* found) except -1 nogil:
        """The nearest of the clusters that x answers for. One of each pair answers for it."""
        raise NotImplementedError

    cdef int seek_all(
        self, const Py_ssize_t* clusters, Py_ssize_t count, Neighbor* found
    ) except -1 nogil:
        """`seek` for these clusters. `found` is by cluster."""
        cdef Py_ssize_t i
        for i in range(count):
            self.seek(clusters[i], &found[clusters[i]])
            if i % 64 == 63:
                self.crew.checkpoint()
        return 0

    cdef Py_ssize_t undercut(self, Py_ssize_t y, Neighbor* seekers) except -1 nogil:
        """List the clusters that answer for the new cluster y, and have found none as near."""
        return 0

    cdef void expect(self, Py_ssize_t x, bint is_imminent) noexcept nogil:
        """A hint that x will be asked about: some merges ahead, and again just before."""

    cdef double distance(self, Py_ssize_t x, Py_ssize_t y) except? -1 nogil:
        raise NotImplementedError

    cdef int merge(self, Py_ssize_t x, Py_ssize_t y) except -1 nogil:
        """Merge x into y, and `record` it."""
        raise NotImplementedError

    cdef int record(self, Py_ssize_t x, Py_ssize_t y, double height) except -1 nogil:
        cdef Forest* forest = &self.forest
        cdef Py_ssize_t left = self.node[x], right = self.node[y]
        cdef double share_left
        if not fabs(height) < INFINITY:
            with gil:
                raise ValueError(OVERFLOW)
        forest.merges[forest.n_merges] = Merge(
            left, right, size_of(forest, left) + size_of(forest, right), height
        )
        self.node[x] = -1
        self.node[y] = self.n + forest.n_merges
        self.successor[x] = y
        forest.n_merges += 1
        if forest.n_merges % 16 == 0:
            share_left = 1 - forest.n_merges / <double>self.n
            self.crew.progress = 1 - (1 - self.progress_before) * share_left
            self.crew.checkpoint()
        return 0

    cdef int finish(self) except -1:
        """Put the recorded heights in their final form."""
        return 0

    cdef int list_merges(self, Py_ssize_t* pairs, double* heights) except -1:
        """The pairs of clusters merged so far, the one that was kept second; and their heights."""
        cdef Py_ssize_t n = self.n, k, left, right
        cdef Merge* merges = self.forest.merges
        self.finish()
        for k in range(self.forest.n_merges):
            left, right, heights[k] = merges[k].left, merges[k].right, merges[k].height
            pairs[2 * k] = left if left < n else pairs[2 * (left - n) + 1]
            pairs[2 * k + 1] = right if right < n else pairs[2 * (right - n) + 1]
        return 0

    def merges(self):
        """`list_merges`, as two arrays."""
        cdef Py_ssize_t count = self.forest.n_merges
        pairs, heights = np.empty((count, 2), np.intp), np.empty(count)
        self.list_merges(<Py_ssize_t*>address_of(pairs), <double*>address_of(heights))
        return pairs, heights
