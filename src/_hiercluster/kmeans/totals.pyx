# build: vectorised
"""Each cluster's weight and sum, kept up to date as rows change cluster.

A sum is taken from the cluster's first member, so equal rows have exactly their own mean. Threads
share out the clusters and never the rows, so each sum is added up in the order of the rows.
"""

cimport cython
from libc.string cimport memset

import numpy as np

from _hiercluster.kmeans.rows cimport SPARSE, add_row, anchor_at, prefetch_row, weight_of
from _hiercluster.metrics.addresses cimport address_of

cdef enum:
    WIDE_ROW = 16  # A shorter row is added in the time that it takes to pass over it.
    VALUES_PER_SHARE = 1 << 14
    BATCH = 256
    LOOK_AHEAD = 8


@cython.final
cdef class Totals:
    def __cinit__(self, Rows rows, Py_ssize_t k):
        cdef Py_ssize_t d = rows.table.d
        self.rows = rows
        self.table = rows.table
        self.k = k
        self.space = Workspace()
        self.tallies = <Tally*>self.space.zeros(k, sizeof(Tally))
        self.sums = <double*>self.space.empty(k * d, sizeof(double))
        self.anchor_stride = 0 if rows.table.storage == SPARSE else d
        self.anchors = <double*>self.space.zeros(max(k * self.anchor_stride, d), sizeof(double))

    def weights(self):
        return np.array([self.tallies[j].weight for j in range(self.k)])

    cdef int recount(self, const int32_t* labels, Crew crew) except -1 nogil:
        memset(self.tallies, 0, self.k * sizeof(Tally))
        self.labels = labels
        return crew.run(recount_share, <void*>self, self._share_out(self.table.n, crew))

    cdef int apply(self, const Move* moves, Py_ssize_t n_moves, Crew crew) except -1 nogil:
        self.moves = moves
        self.n_moves = n_moves
        return crew.run(apply_share, <void*>self, self._share_out(n_moves, crew))

    cdef void mean(self, Py_ssize_t cluster, double* out) noexcept nogil:
        """The cluster must have members."""
        cdef Py_ssize_t d = self.table.d, c
        cdef const double* anchor = self.anchors + cluster * self.anchor_stride
        cdef const double* sums = self.sums + cluster * d
        cdef double share = 1 / self.tallies[cluster].weight
        for c in range(d):
            out[c] = anchor[c] + sums[c] * share

    cdef inline void _add(self, Py_ssize_t row, Py_ssize_t cluster, int sign) noexcept nogil:
        cdef double weight = sign * weight_of(&self.table, row)
        cdef Tally* tally = &self.tallies[cluster]
        cdef double* anchor = self.anchors + cluster * self.anchor_stride
        cdef double* sums = self.sums + cluster * self.table.d
        if weight == 0:
            return
        if tally.members == 0:
            anchor_at(&self.table, row, anchor)
            memset(sums, 0, self.table.d * sizeof(double))
        add_row(&self.table, row, weight, anchor, sums)
        tally.members += sign
        tally.weight = tally.weight + weight if tally.members else 0
        tally.changed = True

    cdef Py_ssize_t _share_out(self, Py_ssize_t n_rows, Crew crew) noexcept nogil:
        """A power of two, so that a cluster's low bits name its share."""
        cdef Py_ssize_t length = self.rows.row_length
        cdef Py_ssize_t most = min(crew.size, self.k, n_rows * length // VALUES_PER_SHARE)
        self.n_shares = 1
        while length >= WIDE_ROW and 2 * self.n_shares <= most:
            self.n_shares *= 2
        return self.n_shares


cdef int recount_share(void* totals, Py_ssize_t share, int worker) except -1 nogil:
    cdef const int32_t* labels = (<Totals>totals).labels
    cdef Py_ssize_t n = (<Totals>totals).table.n, mask = (<Totals>totals).n_shares - 1
    cdef Py_ssize_t own[BATCH]
    cdef Py_ssize_t batch, count, i
    for batch in range((n + BATCH - 1) // BATCH):
        count = 0
        for i in range(batch * BATCH, min((batch + 1) * BATCH, n)):
            own[count] = i
            count += (labels[i] >= 0) & (labels[i] & mask == share)
        for i in range(count):
            prefetch_row(&(<Totals>totals).table, own[min(i + LOOK_AHEAD, count - 1)])
            (<Totals>totals)._add(own[i], labels[own[i]], 1)
    return 0


cdef int apply_share(void* totals, Py_ssize_t share, int worker) except -1 nogil:
    cdef Py_ssize_t mask = (<Totals>totals).n_shares - 1, i
    cdef Move move
    for i in range((<Totals>totals).n_moves):
        move = (<Totals>totals).moves[i]
        if move.source & mask == share:
            (<Totals>totals)._add(move.row, move.source, -1)
        if move.target & mask == share:
            (<Totals>totals)._add(move.row, move.target, 1)
    return 0


def cluster_means(Rows rows, labels, Py_ssize_t k, Crew crew):
    """Each cluster's mean (zeros if it is empty) and weight. Labels are int32; -1 is none."""
    cdef Totals totals = Totals(rows, k)
    cdef const int32_t* codes = <const int32_t*>address_of(labels)
    means = np.zeros((k, rows.table.d))
    cdef double* out = <double*>address_of(means)
    cdef Py_ssize_t j
    with nogil:
        totals.recount(codes, crew)
        for j in range(k):
            if totals.tallies[j].members:
                totals.mean(j, out + j * rows.table.d)
    return means, totals.weights()
