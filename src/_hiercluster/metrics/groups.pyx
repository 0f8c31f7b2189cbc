# build: vectorised
"""The sum, least or greatest of the distances from some points to each group of others.

The points that ask are a panel's columns, so that each member of a group updates a run of their
results, in an order that does not depend on the threads or the instruction set.
"""

cimport cython

from _hiercluster.buffers cimport Workspace
from _hiercluster.crew cimport Crew
from _hiercluster.metrics.points cimport PANEL_STEP, Panel, Points
from _hiercluster.sums cimport sum_of

import numpy as np

cpdef enum Reduction:
    SUM
    MIN
    MAX

cdef enum:
    BAND = 64  # Members whose distances are computed at once,
    WIDEST = 256  # to at most so many columns.

# In units of `Points.cost`.
cdef double PAIR_OVERHEAD = 8
cdef double LEAST_SHARED = 2e6
cdef double GREATEST_TASK = 2e8


cdef inline void fold(
    Reduction reduction, const double* distances, Py_ssize_t count, double* results
) noexcept nogil:
    """A NaN, once met, stays."""
    cdef Py_ssize_t j
    cdef double new
    if reduction == SUM:
        for j in range(count):
            results[j] += distances[j]
    elif reduction == MIN:
        for j in range(count):
            new = distances[j]
            results[j] = new if (new < results[j]) | (new != new) else results[j]
    else:
        for j in range(count):
            new = distances[j]
            results[j] = new if (new > results[j]) | (new != new) else results[j]


cdef class Sweep:
    """Members, in the order of `rows` and with `labels` to match, against blocks of a panel."""

    cdef Points members
    cdef Panel panel
    cdef const Py_ssize_t[::1] rows, labels
    cdef double[:, ::1] results
    cdef Workspace memory
    cdef double* scratch
    cdef Py_ssize_t width, n_blocks
    cdef double pair_cost

    def __init__(self, Points members, rows, labels, Panel panel, results, Crew crew):
        self.members = members
        self.rows = rows
        self.labels = labels
        self.panel = panel
        self.results = results
        self.pair_cost = members.cost + PAIR_OVERHEAD
        self.width = WIDEST
        while self.width > PANEL_STEP and (
            self.width * 8 > panel.width or self.width ** 2 * self.pair_cost > GREATEST_TASK
        ):
            self.width //= 2
        self.n_blocks = (panel.width + self.width - 1) // self.width
        self.memory = Workspace()
        self.scratch = <double*>self.memory.empty(crew.size * BAND * self.width, sizeof(double))

    cdef double* measure(
        self, Py_ssize_t top, Py_ssize_t height, Py_ssize_t start, Py_ssize_t count, int worker
    ) except NULL nogil:
        cdef double* distances = self.scratch + worker * BAND * self.width
        self.panel.distances(
            self.members, &self.rows[top], height, start, start + count, distances, self.width
        )
        return distances

    cdef int do(self, Py_ssize_t task, int worker) except -1 nogil:
        return 0

    cdef int do_all(self, Crew crew, Py_ssize_t n_tasks, double n_pairs) except -1 nogil:
        cdef Py_ssize_t task
        if n_pairs * self.pair_cost > LEAST_SHARED:
            crew.run(do_task, <void*>self, n_tasks)
        else:
            for task in range(n_tasks):
                self.do(task, 0)
        return crew.checkpoint()


cdef int do_task(void* sweep, Py_ssize_t task, int worker) except -1 nogil:
    return (<Sweep>sweep).do(task, worker)


@cython.final
cdef class Rectangle(Sweep):
    """Folds each member's distances into results[its label, column]."""

    cdef Reduction reduction
    cdef Py_ssize_t first, last, own_row

    def run(self, int reduction, Py_ssize_t own_row, Crew crew, double done, double share):
        """Column j is member `own_row` + j, and 0 from itself. A row past the last says none is."""
        cdef Py_ssize_t n = len(self.rows)
        cdef Py_ssize_t step = <Py_ssize_t>(GREATEST_TASK / (self.width * self.pair_cost)) + BAND
        self.reduction = <Reduction>reduction
        self.own_row = own_row
        with nogil:
            while self.last < n:
                self.first, self.last = self.last, min(self.last + step // BAND * BAND, n)
                crew.progress = done + share * self.first / n
                self.do_all(crew, self.n_blocks, <double>n * self.panel.width)

    cdef int do(self, Py_ssize_t task, int worker) except -1 nogil:
        cdef Py_ssize_t start = task * self.width, top = self.first, height, i, itself
        cdef Py_ssize_t count = min(self.width, self.panel.width - start)
        cdef double* distances
        while top < self.last:
            height = min(<Py_ssize_t>BAND, self.last - top)
            distances = self.measure(top, height, start, count, worker)
            for i in range(top, top + height):
                itself = self.rows[i] - self.own_row - start
                if 0 <= itself < count:
                    distances[itself] = 0
                fold(self.reduction, distances, count, &self.results[self.labels[i], start])
                distances += self.width
            top += height
        return 0


@cython.final
cdef class Triangle(Sweep):
    """Sums among one set of points, sorted by label, that measure each pair of blocks once.

    Round r takes the blocks a and b with a + b ≡ r, so no two of its tasks touch the same sums.
    """

    cdef Py_ssize_t round
    cdef const Py_ssize_t[::1] ends

    def run(self, Crew crew):
        cdef Py_ssize_t n = len(self.rows), round
        self.ends = np.bincount(self.labels).cumsum()
        with nogil:
            for round in range(self.n_blocks):
                self.round = round
                crew.progress = <double>round / self.n_blocks
                self.do_all(crew, self.n_blocks, 0.5 * n * n)

    cdef int do(self, Py_ssize_t task, int worker) except -1 nogil:
        cdef Py_ssize_t partner = (self.round + self.n_blocks - task) % self.n_blocks
        cdef Py_ssize_t n = self.panel.width, start = task * self.width, top = partner * self.width
        cdef Py_ssize_t bottom = min(top + self.width, n), count = min(self.width, n - start), i
        cdef double* distances = NULL
        if partner < task:
            return 0
        for i in range(top, bottom):
            if i % BAND == 0:
                distances = self.measure(i, min(<Py_ssize_t>BAND, bottom - i), start, count, worker)
            if partner == task:
                distances[i - start] = 0
            else:
                self.add_across(i, distances, start, start + count)
            fold(SUM, distances, count, &self.results[self.labels[i], start])
            distances += self.width
        return 0

    cdef inline void add_across(
        self, Py_ssize_t point, const double* distances, Py_ssize_t start, Py_ssize_t stop
    ) noexcept nogil:
        cdef Py_ssize_t label, count
        while start < stop:
            label = self.labels[start]
            count = min(self.ends[label], stop) - start
            self.results[label, point] += sum_of(distances, count)
            distances += count
            start += count
