# build: vectorised
"""Rows, each labelled with its nearest centre, through the steps of Lloyd's algorithm.

A row keeps its label until the centres have moved by its margin (Hamerly 2010). So that a pass
need not write to every row, each cluster adds up the `drift` that its rows have suffered, and a
row stores the drift at which its margin expires.
"""

cimport cython
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t
from libc.string cimport memcpy, memmove, memset

import numpy as np

from _hiercluster.buffers cimport Workspace
from _hiercluster.crew cimport Crew
from _hiercluster.kmeans.assignment cimport assign, search_for
from _hiercluster.kmeans.rows cimport Rows, dense_sum
from _hiercluster.kmeans.search cimport Found, Search
from _hiercluster.kmeans.totals cimport Move, Tally, Totals
from _hiercluster.metrics.addresses cimport address_of
from _hiercluster.metrics.products cimport PANEL_WIDTH
from _hiercluster.sums cimport dot

cdef enum:
    VALUES_PER_TASK = 1 << 13
    BATCH = 256

# A running sum that has shrunk by this much has lost digits, and is added up afresh.
cdef double SHRINKAGE = 1e-3

cdef struct History:
    double squared_shift
    double peak_weight, peak_squared_norm
    bint worn


@cython.final
cdef class Partition:
    """`centres` is float64, and is updated in place. `spherical` keeps them of length 1."""

    cdef readonly Rows rows
    cdef readonly object centres, labels
    cdef Crew crew
    cdef Search search
    cdef Totals totals
    cdef Workspace space
    cdef bint spherical
    cdef bint disturbed  # Rows have moved between steps, where `history` did not see it.
    cdef Py_ssize_t n, d, k, task_rows, task_centres, n_expired
    cdef double* points
    cdef int32_t* codes
    cdef double* expiry
    cdef double* drift
    cdef double* means  # One per worker.
    cdef History* history
    cdef Move* moves  # A task lists its moves from its first row's place on.
    cdef Py_ssize_t* n_moves
    cdef Py_ssize_t* n_searched

    def __cinit__(self, Rows rows, centres, bint spherical, Crew crew):
        cdef Py_ssize_t n = rows.table.n, d = rows.table.d, k = len(centres)
        cdef Workspace space = Workspace()
        self.rows, self.centres, self.spherical, self.crew = rows, centres, spherical, crew
        self.n, self.d, self.k, self.space, self.n_expired = n, d, k, space, n
        self.search = search_for(rows, k, crew.size)
        self.totals = Totals(rows, k)
        self.task_rows = self.search.task_rows(n, crew.size)
        self.task_centres = VALUES_PER_TASK // d + 1
        self.labels = np.empty(n, np.int32)
        self.points = <double*>address_of(centres)
        self.codes = <int32_t*>address_of(self.labels)
        self.expiry = <double*>space.empty(n, sizeof(double))
        self.drift = space.full(k, 0)
        self.means = <double*>space.empty(crew.size * d, sizeof(double))
        self.history = <History*>space.zeros(k, sizeof(History))
        self.moves = <Move*>space.empty(n, sizeof(Move))
        self.n_moves = space.indices(n // self.task_rows + 1, 0)
        self.n_searched = space.indices(n // self.task_rows + 1, 0)
        with nogil:
            self.search.load(self.points, n, crew)
            assign(self.search, NULL, n, self.codes, self.expiry, crew)
            self.totals.recount(self.codes, crew)

    def weights(self):
        return self.totals.weights()

    def empty_clusters(self):
        return [j for j in range(self.k) if self.totals.tallies[j].members == 0]

    def transfer(self, Py_ssize_t row, int32_t cluster):
        """Count a row in another cluster for the next `step`."""
        self.codes[row] = cluster
        self.expiry[row] = -INFINITY
        self.disturbed = True

    def step(self):
        """Move centres to their means, then rows to centres. Return the summed squared shift."""
        cdef Py_ssize_t n_tasks = (self.k - 1) // self.task_centres + 1, j
        cdef bint worn = False
        cdef double shift
        with nogil:
            if self.disturbed:
                self.totals.recount(self.codes, self.crew)
                memset(self.history, 0, self.k * sizeof(History))
                self.disturbed = False
            self.crew.run(move_to_means, <void*>self, n_tasks)
            for j in range(self.k):
                worn |= self.history[j].worn
            if worn:
                self.totals.recount(self.codes, self.crew)
                for j in range(self.k):
                    self.totals.tallies[j].changed = self.history[j].worn
                    self.history[j] = History(self.history[j].squared_shift, 0, 0, False)
                self.crew.run(move_to_means, <void*>self, n_tasks)
            shift = self._relabel()
        return shift

    def move_centres(self, centres):
        """Put the centres elsewhere, and move rows to them."""
        cdef const double* points = <const double*>address_of(centres)
        cdef Py_ssize_t j
        with nogil:
            for j in range(self.k):
                self._place(j, points + j * self.d)
            self._relabel()
        self.disturbed = True

    cdef void _place(self, Py_ssize_t j, const double* point) noexcept nogil:
        cdef double* centre = self.points + j * self.d
        self.history[j].squared_shift = dense_sum(point, centre, NULL, self.d, True)
        memcpy(centre, point, self.d * sizeof(double))

    cdef void _move_to_means(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Py_ssize_t d = self.d, j, c
        cdef double* mean = self.means + worker * d
        cdef double squared_norm, factor
        cdef Tally* tally
        cdef History* past
        for j in range(task * self.task_centres, min((task + 1) * self.task_centres, self.k)):
            tally, past = &self.totals.tallies[j], &self.history[j]
            if not (tally.changed and tally.members):
                continue
            tally.changed = False
            self.totals.mean(j, mean)
            squared_norm = dot(mean, mean, d)
            past.worn = (
                not tally.weight > SHRINKAGE * past.peak_weight
                or squared_norm < SHRINKAGE * SHRINKAGE * past.peak_squared_norm
            )
            if past.worn or (self.spherical and squared_norm == 0):
                continue
            past.peak_weight = max(past.peak_weight, tally.weight)
            past.peak_squared_norm = max(past.peak_squared_norm, squared_norm)
            if self.spherical:
                factor = 1 / sqrt(squared_norm)
                for c in range(d):
                    mean[c] *= factor
            self._place(j, mean)

    cdef double _relabel(self) except -1 nogil:
        """Catch up with the centres' shifts, and return the sum of their squares."""
        cdef Py_ssize_t n_tasks = (self.n - 1) // self.task_rows + 1, n_moves = 0, task
        cdef double total = self._add_drift()
        self.search.load(self.points, self.n_expired, self.crew)
        self.crew.run(relabel_block, <void*>self, n_tasks)
        self.n_expired = 0
        for task in range(n_tasks):
            memmove(
                self.moves + n_moves, self.moves + task * self.task_rows,
                self.n_moves[task] * sizeof(Move),
            )
            n_moves += self.n_moves[task]
            self.n_expired += self.n_searched[task]
        self.totals.apply(self.moves, n_moves, self.crew)
        self.crew.checkpoint()
        return total

    cdef double _add_drift(self) noexcept nogil:
        """A row's own centre may have receded by its shift, and any other approached by its."""
        cdef double total = 0, largest = 0, second = 0, own
        cdef Py_ssize_t j
        for j in range(self.k):
            own = self.history[j].squared_shift
            total += own
            second = max(second, min(largest, own))
            largest = max(largest, own)
        for j in range(self.k):
            own = self.history[j].squared_shift
            self.drift[j] += (sqrt(own) + sqrt(second if own == largest else largest)) * (1 + 1e-9)
            self.drift[j] *= 1 + 1e-15  # Always round up.
            self.history[j].squared_shift = 0
        return total

    cdef void _relabel_block(self, Py_ssize_t task, int worker) noexcept nogil:
        cdef Py_ssize_t start = task * self.task_rows, stop = min(start + self.task_rows, self.n)
        cdef Py_ssize_t expired[BATCH + PANEL_WIDTH]
        cdef Py_ssize_t n_expired = 0, n_searched = 0, n_moves = 0, done, count, row, i
        cdef int32_t* labels = self.codes
        cdef double* expiry = self.expiry
        cdef const double* drift = self.drift
        cdef Move* moves = self.moves + start
        cdef int32_t label
        cdef Found found
        while start < stop:
            for row in range(start, min(start + BATCH, stop)):
                expired[n_expired] = row
                n_expired += not expiry[row] > drift[labels[row]]
            start += BATCH
            done = 0
            while n_expired - done >= (PANEL_WIDTH if start < stop else 1):
                count = min(n_expired - done, PANEL_WIDTH)
                self.search.find(&expired[done], count, &found, worker)
                for i in range(count):
                    row, label = expired[done + i], found.labels[i]
                    moves[n_moves] = Move(row, labels[row], label)
                    n_moves += label != labels[row]
                    labels[row] = label
                    expiry[row] = found.margins[i] + drift[label]
                done += count
            n_searched += done
            n_expired -= done
            memmove(expired, &expired[done], n_expired * sizeof(Py_ssize_t))
        self.n_moves[task] = n_moves
        self.n_searched[task] = n_searched


cdef int move_to_means(void* partition, Py_ssize_t task, int worker) except -1 nogil:
    (<Partition>partition)._move_to_means(task, worker)
    return 0


cdef int relabel_block(void* partition, Py_ssize_t task, int worker) except -1 nogil:
    (<Partition>partition)._relabel_block(task, worker)
    return 0
