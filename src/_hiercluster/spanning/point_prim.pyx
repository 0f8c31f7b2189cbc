# build: vectorised
"""Prim's algorithm on distances that are computed as they are needed."""

cimport cython
from libc.math cimport INFINITY, nextafter
from libc.stdint cimport int64_t
from libc.string cimport memcpy

import numpy as np

from _hiercluster.compiler cimport atomic_fetch_add
from _hiercluster.crew cimport Crew
from _hiercluster.keys cimport key_of
from _hiercluster.linkage.heap cimport Heap, HeapEntry, heap_pop, heap_push
from _hiercluster.metrics.addresses cimport address_of
from _hiercluster.metrics.points cimport Panel, Points
from _hiercluster.neighbors.screens cimport SCREEN_COLUMNS, SCREEN_ROWS, Screen
from _hiercluster.neighbors.undefined cimport require_defined
from _hiercluster.spanning.prim cimport STRETCH, Prim
from _hiercluster.spanning.shortlists cimport SHORTLIST_LENGTH, Candidate, Shortlists

cdef enum:
    TILE = SCREEN_ROWS * SCREEN_COLUMNS
    LAYOUT_COST = 40
    BATCH = 20 * SCREEN_ROWS
    # A rough screen is dropped once it lets through more than this many pairs a point, and one
    # pair in RESCORING_COST.
    RESCORED_PER_POINT = 16
    RESCORING_COST = 32

cdef double SHORTLIST_SHARE = 0.6  # Of the whole job, for the progress bar.


cdef class PointPrim(Prim):
    """One point at a time, which is best while the panel stays in the cache."""

    cdef Points points
    cdef Panel panel

    def __init__(self, Points points not None, Crew crew not None):
        self.points = points
        cdef bint is_costly = points.cost * points.n > 4 * points.panel_bytes(points.n)
        self.prepare(points.n, points.cost, 1 if is_costly else LAYOUT_COST, crew)
        self.choose_columns()

    cdef int choose_columns(self) except -1 nogil:
        with gil:
            self.panel = None
            self.panel = self.points.panel(self.copy_members())
        return 0

    cdef object copy_members(self):
        members = np.empty(self.width, np.intp)
        memcpy(<void*>address_of(members), self.members, self.width * sizeof(Py_ssize_t))
        return members

    cdef int relax_columns(self, Py_ssize_t start, Py_ssize_t stop, int worker) except -1 nogil:
        cdef double distances[TILE]
        cdef Py_ssize_t span = 1024 if self.n_rows == 1 else SCREEN_COLUMNS
        cdef Py_ssize_t count, top, height, i, j
        cdef const double* row
        cdef double* gaps
        while start < stop:
            count, gaps, top = min(span, stop - start), self.gaps + start, 0
            while top < self.n_rows:
                height = min(<Py_ssize_t>SCREEN_ROWS, self.n_rows - top)
                self.panel.distances(
                    self.points, self.rows + top, height, start, start + count, distances, span
                )
                for i in range(height):
                    row = distances + i * span
                    require_defined(row, self.rows[top + i], self.members + start, count)
                    for j in range(count):
                        gaps[j] = row[j] if row[j] < gaps[j] else gaps[j]
                top += height
            start += count
        return 0


@cython.final
cdef class BatchPrim(PointPrim):
    """Many points at a time, so that the columns are not streamed from memory for each.

    A point that joins offers only its shortlist. Its other distances wait until the least gap
    reaches the bound on them; by then, many points are waiting and fewer columns are left.
    """

    cdef Screen screen
    cdef Shortlists shortlists
    cdef Heap waiting
    cdef Py_ssize_t* column_of
    cdef float* limits  # Per column: a pair with a bound above this cannot lower the gap.
    cdef bint screens_batches
    cdef int64_t n_screened, n_rescored

    def __init__(self, Screen screen not None, Crew crew not None):
        cdef Py_ssize_t n = screen.points.n
        self.points, self.screen, self.screens_batches = screen.points, screen, screen.is_rough
        self.prepare(n, screen.points.cost, LAYOUT_COST, crew)
        screen.choose_columns(np.arange(n))
        self.shortlists = Shortlists(screen, crew, SHORTLIST_SHARE)
        self.waiting.entries = <HeapEntry*>self.workspace.empty(n, sizeof(HeapEntry))
        self.waiting.position = self.workspace.indices(n, 0)
        self.column_of = self.workspace.arange(n)
        self.limits = <float*>self.workspace.empty(n, sizeof(float))
        if not self.screens_batches:
            screen.choose_columns(np.arange(1))  # Frees its panel.
        self.choose_columns()

    cdef int choose_columns(self) except -1 nogil:
        cdef Py_ssize_t j
        for j in range(self.width):
            self.column_of[self.members[j]] = j
            self.limits[j] = self.limit_below(self.gaps[j])
        if not self.screens_batches:
            return PointPrim.choose_columns(self)
        with gil:
            return self.screen.choose_columns(self.copy_members())

    cdef inline float limit_below(self, double gap) noexcept nogil:
        return self.screen.limit_for(nextafter(gap, -INFINITY))

    cdef Py_ssize_t next_after(self, Py_ssize_t point) except -1 nogil:
        cdef Candidate candidates[SHORTLIST_LENGTH]
        cdef Py_ssize_t i, column
        cdef float rest
        self.limits[self.column_of[point]] = -INFINITY
        self.column_of[point] = -1
        for i in range(self.shortlists.read(point, candidates, &rest)):
            column = self.column_of[candidates[i].point]
            if column >= 0 and candidates[i].bound <= self.limits[column]:
                self.rescore(point, column)
                self.least[column // STRETCH] = min(
                    self.least[column // STRETCH], key_of(self.gaps[column])
                )
        heap_push(&self.waiting, point, rest)
        if self.n_outside % STRETCH == 0:
            self.crew.progress = 1 - (1 - SHORTLIST_SHARE) * self.n_outside / self.n
            self.crew.checkpoint()
        while True:
            column = self.nearest()
            if not self.relax_waiting(self.screen.limit_for(self.gaps[column])):
                return column

    cdef Py_ssize_t relax_waiting(self, float limit) except -1 nogil:
        """Relax a batch of the points that may be within `limit`, and return its size."""
        cdef Py_ssize_t rows[BATCH]
        cdef Py_ssize_t count = 0
        while self.waiting.size and count < BATCH and (
            self.waiting.entries[0].value <= limit or count % SCREEN_ROWS
        ):
            rows[count] = self.waiting.entries[0].item
            heap_pop(&self.waiting)
            count += 1
        if count == 0:
            return 0
        self.relax(rows, count)
        self.n_screened += count * self.width
        if self.screens_batches and (
            self.n_rescored > RESCORED_PER_POINT * self.n + self.n_screened // RESCORING_COST
        ):
            self.screens_batches = False
            self.drop_joined()
        return count

    cdef inline int rescore(self, Py_ssize_t point, Py_ssize_t column) except -1 nogil:
        cdef double distance = self.points.between(point, self.members[column])
        if distance < self.gaps[column]:
            self.gaps[column] = distance
            self.limits[column] = self.limit_below(distance)
        return 0

    cdef int relax_columns(self, Py_ssize_t start, Py_ssize_t stop, int worker) except -1 nogil:
        if not self.screens_batches:
            return PointPrim.relax_columns(self, start, stop, worker)
        cdef float bounds[TILE]
        cdef Py_ssize_t count, top, height, n_rescored = 0
        while start < stop:
            count, top = min(<Py_ssize_t>SCREEN_COLUMNS, stop - start), 0
            while top < self.n_rows:
                height = min(<Py_ssize_t>SCREEN_ROWS, self.n_rows - top)
                self.screen.bounds(self.rows + top, height, start, start + count, bounds, worker)
                n_rescored += self.rescore_tile(bounds, self.rows + top, height, start, count)
                top += height
            start += count
        atomic_fetch_add(&self.n_rescored, n_rescored)
        return 0

    cdef Py_ssize_t rescore_tile(
        self, const float* bounds, const Py_ssize_t* rows, Py_ssize_t height, Py_ssize_t start,
        Py_ssize_t count,
    ) except -1 nogil:
        """Compute the distances that may lower a gap, and return their number."""
        cdef float least[SCREEN_COLUMNS]
        cdef const float* limits = self.limits + start
        cdef Py_ssize_t n_rescored = 0, i, j
        cdef int n_open = 0
        for j in range(SCREEN_COLUMNS):
            least[j] = bounds[j]
        for i in range(1, height):
            for j in range(SCREEN_COLUMNS):
                least[j] = min(least[j], bounds[i * SCREEN_COLUMNS + j])
        for j in range(count):
            n_open += least[j] <= limits[j]
        for j in range(count if n_open else 0):
            if least[j] > limits[j]:
                continue
            # The likeliest row goes first, as it usually rules out the others.
            for i in range(height):
                if bounds[i * SCREEN_COLUMNS + j] == least[j] <= limits[j]:
                    self.rescore(rows[i], start + j)
                    n_rescored += 1
            for i in range(height):
                if least[j] < bounds[i * SCREEN_COLUMNS + j] <= limits[j]:
                    self.rescore(rows[i], start + j)
                    n_rescored += 1
        return n_rescored
