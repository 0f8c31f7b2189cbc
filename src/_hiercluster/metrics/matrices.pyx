"""Whole distance matrices, condensed or rectangular, filled block by block on a crew."""

cimport cython
from libc.string cimport memcpy

from _hiercluster.crew cimport Crew
from _hiercluster.metrics.addresses cimport address_of
from _hiercluster.metrics.points cimport PANEL_STEP, Panel, Points

import numpy as np

cdef enum:
    BAND = PANEL_STEP  # Rows in a block, so that a block may start on the diagonal.
    PIECE = 512  # Columns that are computed into scratch space, and then copied to their rows.
    FEW_POINTS = 8  # Below this, laying out a panel takes longer than the pairs do.

# In units of `Points.cost`.
cdef double PAIR_OVERHEAD = 8
cdef double LEAST_TASK = 1e6
cdef double GREATEST_TASK = 1e8


@cython.final
cdef class Grid:
    """Blocks of BAND rows by `width` columns. A task takes `per_task` of them, row by row."""

    cdef Points points
    cdef Panel panel
    cdef Crew crew
    cdef const Py_ssize_t[::1] rows
    cdef double[:, ::1] scratch
    cdef double* out
    cdef bint condensed
    cdef Py_ssize_t width, across, n_blocks, per_task

    def __init__(self, Points points, Points columns, Crew crew, out, bint condensed):
        cdef double column_cost = min(<Py_ssize_t>BAND, points.n) * (points.cost + PAIR_OVERHEAD)
        cdef double widest = min(GREATEST_TASK / column_cost, columns.n)
        if points.n < 4 * BAND:
            widest = min(widest, 4 * LEAST_TASK / column_cost)
        self.points = points
        self.panel = columns.panel(np.arange(columns.n, dtype=np.intp))
        self.crew = crew
        self.rows = np.arange(points.n, dtype=np.intp)
        self.out = <double*>address_of(out)
        self.condensed = condensed
        if condensed:
            self.scratch = np.empty((crew.size, BAND * min(<Py_ssize_t>PIECE, points.n)))
        self.width = (<Py_ssize_t>widest // PANEL_STEP + 1) * PANEL_STEP
        self.across = (columns.n + self.width - 1) // self.width
        self.n_blocks = self.across * ((points.n + BAND - 1) // BAND)
        self.per_task = <Py_ssize_t>(LEAST_TASK / (column_cost * min(self.width, columns.n))) + 1

    def fill(self):
        with nogil:
            self.crew.run(fill_task, <void*>self, (self.n_blocks - 1) // self.per_task + 1)

    cdef int fill_blocks(self, Py_ssize_t task, int worker) except -1 nogil:
        cdef Py_ssize_t block, top, height, start, stop, n_columns = self.panel.width
        cdef double done = <double>(task * self.per_task) / self.n_blocks
        if worker == 0:
            self.crew.progress = done * (2 - done) if self.condensed else done
        for block in range(task * self.per_task, min((task + 1) * self.per_task, self.n_blocks)):
            top = block // self.across * BAND
            height = min(<Py_ssize_t>BAND, self.points.n - top)
            start = block % self.across * self.width
            stop = min(start + self.width, n_columns)
            if self.condensed:
                self.fill_above_diagonal(top, height, max(start, top), stop, worker)
            else:
                self.panel.distances(
                    self.points, &self.rows[top], height, start, stop,
                    self.out + top * n_columns + start, n_columns,
                )
        return 0

    cdef int fill_above_diagonal(
        self, Py_ssize_t top, Py_ssize_t height, Py_ssize_t start, Py_ssize_t stop, int worker
    ) except -1 nogil:
        cdef double* scratch = &self.scratch[worker, 0]
        cdef Py_ssize_t n = self.points.n, count, i, skip
        while start < stop:
            count = min(<Py_ssize_t>PIECE, stop - start)
            self.panel.distances(
                self.points, &self.rows[top], height, start, start + count, scratch, count
            )
            for i in range(top, min(top + height, start + count - 1)):
                skip = max(i + 1 - start, 0)
                memcpy(
                    self.out + i * (2 * n - i - 3) // 2 - 1 + start + skip,
                    scratch + (i - top) * count + skip,
                    (count - skip) * sizeof(double),
                )
            start += count
        return 0


cdef int fill_task(void* grid, Py_ssize_t task, int worker) except -1 nogil:
    return (<Grid>grid).fill_blocks(task, worker)


def fill_condensed(Points points, Crew crew, out):
    """`out` is C-ordered float64, with a place for each pair."""
    if points.n < FEW_POINTS:
        fill_pair_by_pair(points, crew, out)
    else:
        Grid(points, points, crew, out, True).fill()


def fill_pair_by_pair(Points points, Crew crew, out):
    """As `fill_condensed`, on the calling thread, asking for each pair once and in order."""
    cdef double* place = <double*>address_of(out)
    cdef Py_ssize_t i, j
    for i in range(points.n - 1):
        if i >= FEW_POINTS:
            crew.report(1 - (1 - <double>i / points.n) ** 2)
        for j in range(i + 1, points.n):
            place[0] = points.between(i, j)
            place += 1


def fill_rectangle(Points rows, Points columns, Crew crew, out):
    """`out` is C-ordered float64, of shape (rows.n, columns.n)."""
    if rows.n and columns.n:
        Grid(rows, columns, crew, out, False).fill()
