# build: vectorised
"""A k-d tree whose points merge.

A merged centroid takes the slot of one of its parts, and boxes grow to hold it. Each cluster also
has a bulk, which is infinite in an empty slot, and each node knows its least.
"""

cimport cython
from libc.math cimport INFINITY

from _hiercluster.compiler cimport prefetch
from _hiercluster.neighbors.kdtree cimport KDTree

import numpy as np


@cython.final
cdef class CentroidTree:
    cdef int build(
        self, const int[::1] clusters, const double[:, ::1] positions, const double[::1] bulks,
        Crew crew,
    ) except -1:
        """`slot_of` must have been given room for every cluster."""
        cdef KDTree tree = KDTree(positions, LEAF, crew)
        cdef Py_ssize_t d = tree.d, n_leaves = tree.n_leaves, node, leaf, slot, place, i, k
        self.d, self.n_leaves, self.n_built, self.n_clusters = d, n_leaves, tree.n, tree.n
        self.workspace = Workspace()
        self.leaves = self.workspace.full(n_leaves * (d + 1) * LEAF, INFINITY)
        self.nodes = self.workspace.full(2 * n_leaves * (2 * d + 1), INFINITY)
        self.cluster_at = <int*>self.workspace.empty(n_leaves * LEAF, sizeof(int))
        with nogil:
            for node in range(1, 2 * n_leaves):
                for k in range(d):
                    box_of(self, node)[k] = tree.lower[node, k]
                    box_of(self, node)[d + k] = tree.upper[node, k]
            for leaf in range(n_leaves):
                for slot in range(leaf * LEAF, (leaf + 1) * LEAF):
                    place = tree.start[n_leaves + leaf] + slot % LEAF
                    self.cluster_at[slot] = -1
                    if place < tree.stop[n_leaves + leaf]:
                        i = tree.order[place]
                        put(self, clusters[i], slot, &positions[i, 0], bulks[i])
                update_bulks(self, leaf)
        return 0

    cdef object clusters(self):
        slots = np.asarray(<int[:self.n_leaves * LEAF]>self.cluster_at)
        return slots[slots >= 0]

    cdef void merge(
        self, Py_ssize_t x, Py_ssize_t y, const double* position, double bulk
    ) noexcept nogil:
        """Replace x and y with y, in the slot whose box must grow less."""
        cdef Py_ssize_t d = self.d, kept = self.slot_of[y], freed = self.slot_of[x], node, k
        cdef double* box = box_of(self, self.n_leaves + kept // LEAF)
        cdef double outside = squared_gap_to_box(position, box, d)
        if outside > 0:
            box = box_of(self, self.n_leaves + freed // LEAF)
            if squared_gap_to_box(position, box, d) < outside:
                kept, freed = freed, kept
            node = self.n_leaves + kept // LEAF
            while node and squared_gap_to_box(position, box_of(self, node), d) > 0:
                box = box_of(self, node)
                for k in range(d):
                    box[k], box[d + k] = min(box[k], position[k]), max(box[d + k], position[k])
                node >>= 1
        put(self, y, kept, position, bulk)
        self.cluster_at[freed] = -1
        cell_of(self, freed)[d * LEAF] = INFINITY
        self.n_clusters -= 1
        update_bulks(self, kept // LEAF)
        if freed // LEAF != kept // LEAF:
            update_bulks(self, freed // LEAF)

    cdef void rename(self, Py_ssize_t x, Py_ssize_t y, double bulk) noexcept nogil:
        cdef Py_ssize_t slot = self.slot_of[x]
        self.cluster_at[slot], self.slot_of[y] = y, slot
        if cell_of(self, slot)[self.d * LEAF] != bulk:
            cell_of(self, slot)[self.d * LEAF] = bulk
            update_bulks(self, slot // LEAF)

    cdef void fetch_surroundings(self, Py_ssize_t x) noexcept nogil:
        """Start to load x's leaf and the boxes nearest to it."""
        cdef Py_ssize_t leaf = self.slot_of[x] // LEAF, k
        prefetch(self.cluster_at + leaf * LEAF)
        prefetch(self.cluster_at + leaf * LEAF + LEAF // 2)
        for k in range((self.d + 1) * LEAF // 8):
            prefetch(cell_of(self, leaf * LEAF) + 8 * k)
        for k in range(4):
            prefetch(box_of(self, ((self.n_leaves + leaf) >> k) | 1))
            prefetch(box_of(self, ((self.n_leaves + leaf) >> k) & -2))


cdef inline double* box_of(CentroidTree tree, Py_ssize_t node) noexcept nogil:
    return tree.nodes + node * (2 * tree.d + 1)


cdef inline void put(
    CentroidTree tree, Py_ssize_t x, Py_ssize_t slot, const double* position, double bulk
) noexcept nogil:
    cdef double* cell = cell_of(tree, slot)
    cdef Py_ssize_t k
    for k in range(tree.d):
        cell[k * LEAF] = position[k]
    cell[tree.d * LEAF] = bulk
    tree.cluster_at[slot], tree.slot_of[x] = x, slot


cdef inline void update_bulks(CentroidTree tree, Py_ssize_t leaf) noexcept nogil:
    cdef Py_ssize_t node = tree.n_leaves + leaf, last = 2 * tree.d
    cdef double least = least_in_leaf(cell_of(tree, leaf * LEAF) + tree.d * LEAF)
    while box_of(tree, node)[last] != least:
        box_of(tree, node)[last] = least
        if node == 1:
            break
        least = min(least, box_of(tree, node ^ 1)[last])
        node >>= 1
