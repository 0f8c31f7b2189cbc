"""The first stage of the dynamic hybrid cut: find the branches that have a tight, distinct core.

The method is from Langfelder, Zhang and Horvath, Bioinformatics 24(5), 2008.
"""

cimport cython
from libc.math cimport isfinite, sqrt

import numpy as np

from _hiercluster.crew cimport Crew
from _hiercluster.metrics.points cimport Points
from _hiercluster.tree.merges cimport Merges

cdef enum:
    NONE = -1
    PAIRS_PER_CHECKPOINT = 256

cdef struct Branch:
    # A simple branch is a candidate cluster, and lists its points in the order that they joined.
    # A compound branch, which holds finished clusters, has no list: its `first` is NONE.
    Py_ssize_t first, last
    Py_ssize_t birth  # The step at which its first two points met.
    Py_ssize_t n_measured  # So many of its first points have their distances summed in `total`.
    double total


@cython.final
cdef class Branches:
    """After `grow`, each point has three values, of which any may be -1.

    `clusters` is the node at the top of its cluster. `homes` is the node at which it became loose
    in a compound branch. `groups` names the small, tight branch that it should move with.
    """

    cdef readonly object clusters, homes, groups
    cdef Py_ssize_t[::1] cluster, home, group, following, slot
    cdef unsigned char[::1] memory
    cdef Branch* branches  # One slot per leaf. A node takes over a child's.
    cdef Merges merges
    cdef Points points
    cdef Crew crew
    cdef Py_ssize_t min_size, n_pairs
    cdef double most_scatter, least_gap

    def __init__(
        self, Merges merges, Points points, Crew crew,
        Py_ssize_t min_size, double most_scatter, double least_gap,
    ):
        cdef Py_ssize_t n = merges.n, leaf
        self.merges, self.points, self.crew = merges, points, crew
        self.min_size, self.most_scatter, self.least_gap = min_size, most_scatter, least_gap
        self.clusters, self.homes, self.groups, following = np.full((4, n), NONE, np.intp)
        self.cluster, self.home, self.group = self.clusters, self.homes, self.groups
        self.following = following
        self.slot = np.arange(2 * n - 1, dtype=np.intp)
        self.memory = np.empty(n * sizeof(Branch), np.uint8)
        self.branches = <Branch*>&self.memory[0]
        for leaf in range(n):
            self.branches[leaf] = Branch(leaf, leaf, NONE, 0, 0)

    def grow(self, const Py_ssize_t[::1] rows, const double[::1] heights, double ceiling):
        """Take the merges in `rows`, which are those up to the ceiling, at these heights."""
        cdef Py_ssize_t n = self.merges.n, step, row, node
        cdef unsigned char[::1] is_open = np.zeros(2 * n - 1, np.uint8)
        with nogil:
            for step in range(rows.shape[0]):
                row = rows[step]
                self.merge(row, heights[step], step)
                is_open[self.merges.child[row, 0]] = is_open[self.merges.child[row, 1]] = False
                is_open[n + row] = True
            for node in range(n, 2 * n - 1):
                if is_open[node] and self.is_simple(node) and self.is_large(node):
                    if self.is_distinct(node, ceiling):
                        self.mark(node, &self.cluster[0], node)

    cdef int merge(self, Py_ssize_t row, double height, Py_ssize_t step) except -1 nogil:
        cdef Py_ssize_t n = self.merges.n, node = n + row, _side
        cdef Py_ssize_t a = self.merges.child[row, 0], b = self.merges.child[row, 1]
        if a < n and b < n:
            self.branches[a].birth = step
            return self.absorb(a, b, node)
        if self.merges.size[b] < self.merges.size[a]:
            a, b = b, a
        if a < n:
            return self.absorb(b, a, node)
        for _side in range(2):
            if self.is_simple(a):
                if not self.is_distinct(a, height):
                    return self.absorb(b, a, node)
                if not self.is_large(a):
                    self.mark(a, &self.group[0], self.branch(a).birth)
                    return self.absorb(b, a, node)
            a, b = b, a
        self.mark(a, &self.cluster[0], a)
        self.mark(b, &self.cluster[0], b)
        self.slot[node] = self.slot[a]
        self.branch(node).first = NONE
        return 0

    cdef int absorb(self, Py_ssize_t host, Py_ssize_t guest, Py_ssize_t node) noexcept nogil:
        self.slot[node] = self.slot[host]
        if self.is_simple(host):
            self.following[self.branch(host).last] = self.branch(guest).first
            self.branch(host).last = self.branch(guest).last
        else:
            self.mark(guest, &self.home[0], node)
        return 0

    cdef void mark(self, Py_ssize_t node, Py_ssize_t* marks, Py_ssize_t value) noexcept nogil:
        """Raise the marks of a simple branch's points to `value`."""
        cdef Py_ssize_t point = self.branch(node).first
        while point != NONE:
            marks[point] = max(marks[point], value)
            point = self.following[point]

    cdef inline Branch* branch(self, Py_ssize_t node) noexcept nogil:
        return self.branches + self.slot[node]

    cdef inline bint is_simple(self, Py_ssize_t node) noexcept nogil:
        return self.branch(node).first != NONE

    cdef inline bint is_large(self, Py_ssize_t node) noexcept nogil:
        return self.merges.size[node] >= self.min_size

    cdef bint is_distinct(self, Py_ssize_t node, double height) except -1 nogil:
        """Whether the branch's core, its earliest points, is tight and lies well below `height`."""
        cdef Py_ssize_t size = self.merges.size[node]
        cdef double base = 0.5 * self.min_size + 1
        cdef Py_ssize_t core = size if size <= base else <Py_ssize_t>(base + sqrt(size - base))
        cdef double scatter = self.measure(self.branch(node), core) / (0.5 * core * (core - 1))
        return scatter <= self.most_scatter and height - scatter >= self.least_gap

    cdef double measure(self, Branch* branch, Py_ssize_t core) except? -1 nogil:
        """The sum of distances among the first `core` points. A core only ever grows."""
        cdef Py_ssize_t place, other, point = branch.first
        cdef double distance
        if branch.n_measured == core:
            return branch.total
        for place in range(core):
            other = branch.first
            while place >= branch.n_measured and other != point:
                distance = self.points.between(other, point)
                if not isfinite(distance):
                    with gil:
                        raise FloatingPointError(other, point)
                branch.total += distance
                other = self.following[other]
                self.n_pairs += 1
                if self.n_pairs % PAIRS_PER_CHECKPOINT == 0:
                    self.crew.checkpoint()
            point = self.following[point]
        branch.n_measured = core
        return branch.total
