"""Whole distance matrices, condensed or rectangular, filled block by block on a crew."""

cimport cython
from libc.string cimport memcpy

from _hiercluster.buffers cimport Workspace
from _hiercluster.crew cimport Crew
from _hiercluster.metrics.addresses cimport address_of
from _hiercluster.metrics.layouts cimport CONDENSED, RECTANGLE, TRANSPOSED, Layout, condensed_place
from _hiercluster.metrics.points cimport PANEL_STEP, Panel, Points

import numpy as np

cdef enum:
    BAND = PANEL_STEP  # Rows in a block, so that a block may start on the diagonal.
    PIECE = 512  # Columns that are computed into scratch space, and then copied to their places.
    FEW_POINTS = 8  # Below this, laying out a panel takes longer than the pairs do.
    FEW_ROWS = 256  # Up to this, laying out the columns is a good part of the work.
    NARROW = 32  # Fewer columns than this leave vector lanes idle.
    CACHED_BYTES = 1 << 19

# In units of `Points.cost`.
cdef double PAIR_OVERHEAD = 8
cdef double SMALL_SCALAR_JOB = 4e7  # Whole blocks would measure most of its pairs twice.
cdef double LEAST_TASK = 1e6
cdef double GREATEST_TASK = 1e8

cdef const Py_ssize_t[::1] COUNTING = np.arange(1024, dtype=np.intp)


cdef class Matrix:
    cdef Points points, columns
    cdef Crew crew
    cdef Workspace memory
    cdef const Py_ssize_t* rows
    cdef double* scratch
    cdef double* out
    cdef Layout layout
    cdef Py_ssize_t width, n_tasks, scratch_size

    def __init__(self, Points points, Points columns, Crew crew, out, int layout):
        self.points = points
        self.columns = columns
        self.crew = crew
        self.memory = Workspace()
        self.rows = self.memory.arange(points.n)
        self.out = <double*>address_of(out)
        self.layout = <Layout>layout
        self.scratch_size = min(<Py_ssize_t>BAND, points.n) * min(<Py_ssize_t>PIECE, columns.n)
        self.scratch = <double*>self.memory.empty(crew.size * self.scratch_size, sizeof(double))
        self.plan(points.cost + PAIR_OVERHEAD)
        with nogil:
            crew.run(do_task, <void*>self, self.n_tasks)

    cdef int plan(self, double pair_cost) except -1:
        """Set `width` and `n_tasks`."""
        raise NotImplementedError

    cdef int do(self, Py_ssize_t task, int worker) except -1 nogil:
        raise NotImplementedError

    cdef int fill(
        self, Panel panel, Py_ssize_t first, Py_ssize_t top, Py_ssize_t start, Py_ssize_t stop,
        int worker,
    ) except -1 nogil:
        """The band from row `top`, in some columns. The panel begins at column `first`."""
        cdef Py_ssize_t height = min(<Py_ssize_t>BAND, self.points.n - top), count
        cdef double* scratch = self.scratch + worker * self.scratch_size
        if self.layout == RECTANGLE:
            return panel.distances(
                self.points, self.rows + top, height, start - first, stop - first,
                self.out + top * self.columns.n + start, self.columns.n,
            )
        if self.layout == CONDENSED:
            height = min(height, stop - top)
        while start < stop:
            count = min(<Py_ssize_t>PIECE, stop - start)
            panel.distances(
                self.points, self.rows + top, height, start - first, start - first + count,
                scratch, count,
            )
            self.copy_out(scratch, top, height, start, count)
            start += count
        return 0

    cdef void copy_out(
        self, const double* block, Py_ssize_t top, Py_ssize_t height, Py_ssize_t start,
        Py_ssize_t count,
    ) noexcept nogil:
        cdef Py_ssize_t n = self.points.n, i, j, skip
        cdef double* out = self.out
        if self.layout == TRANSPOSED:
            for i in range(height):
                for j in range(count):
                    out[(start + j) * n + top + i] = block[i * count + j]
            return
        for i in range(top, min(top + height, start + count - 1)):
            skip = max(i + 1 - start, 0)
            memcpy(
                out + condensed_place(n, i, start + skip),
                block + (i - top) * count + skip,
                (count - skip) * sizeof(double),
            )


cdef int do_task(void* context, Py_ssize_t task, int worker) except -1 nogil:
    cdef double done = <double>task / (<Matrix>context).n_tasks
    if worker == 0:
        done *= 2 - done if (<Matrix>context).layout == CONDENSED else 1
        (<Matrix>context).crew.progress = done
    return (<Matrix>context).do(task, worker)


@cython.final
cdef class ByRows(Matrix):
    """Blocks of BAND rows by `width` columns of one panel. A task takes a few, row by row."""

    cdef Panel panel
    cdef Py_ssize_t across, n_blocks, per_task

    cdef int plan(self, double pair_cost) except -1:
        cdef Py_ssize_t n = self.columns.n
        cdef double column_cost = min(<Py_ssize_t>BAND, self.points.n) * pair_cost
        if n <= len(COUNTING):
            self.panel = self.columns.panel(COUNTING[:n])
        else:
            self.panel = self.columns.panel(np.arange(n, dtype=np.intp))
        self.width = (<Py_ssize_t>(GREATEST_TASK / column_cost) // PANEL_STEP + 1) * PANEL_STEP
        self.across = (n + self.width - 1) // self.width
        self.n_blocks = self.across * ((self.points.n + BAND - 1) // BAND)
        self.per_task = <Py_ssize_t>(LEAST_TASK / (column_cost * min(self.width, n))) + 1
        self.n_tasks = (self.n_blocks - 1) // self.per_task + 1
        return 0

    cdef int do(self, Py_ssize_t task, int worker) except -1 nogil:
        cdef Py_ssize_t block, top, start, stop
        for block in range(task * self.per_task, min((task + 1) * self.per_task, self.n_blocks)):
            top = block // self.across * BAND
            start = block % self.across * self.width
            stop = min(start + self.width, self.columns.n)
            if self.layout == CONDENSED:
                start = max(start, top)
            self.fill(self.panel, 0, top, start, stop, worker)
        return 0


@cython.final
cdef class ByColumns(Matrix):
    """Each task lays out a panel that fits in the cache, and passes all rows over it."""

    cdef int plan(self, double pair_cost) except -1:
        cdef double column_bytes = self.columns.panel_bytes(self.columns.n) / <double>self.columns.n
        self.width = (<Py_ssize_t>(CACHED_BYTES / column_bytes) // NARROW + 1) * NARROW
        self.n_tasks = (self.columns.n - 1) // self.width + 1
        return 0

    cdef int do(self, Py_ssize_t task, int worker) except -1 nogil:
        # In a triangle, the last columns are the most work.
        cdef Py_ssize_t start = (self.n_tasks - 1 - task) * self.width, band
        cdef Py_ssize_t stop = min(start + self.width, self.columns.n)
        cdef Py_ssize_t n_rows = stop if self.layout == CONDENSED else self.points.n
        with gil:
            panel = self.columns.panel(np.arange(start, stop, dtype=np.intp))
            with nogil:
                for band in range((n_rows + BAND - 1) // BAND):
                    self.fill(<Panel>panel, start, band * BAND, start, stop, worker)
        return 0


cdef fill(Points rows, Points columns, Crew crew, out, Layout layout):
    cdef Py_ssize_t n_bytes = columns.panel_bytes(columns.n)
    # A sparse panel has a cost of its own, however narrow it is.
    cdef bint divides = n_bytes > CACHED_BYTES and columns.panel_bytes(0) < CACHED_BYTES // 8
    (ByColumns if divides and rows.n <= FEW_ROWS else ByRows)(rows, columns, crew, out, layout)


def fill_condensed(Points points, Crew crew, out):
    """`out` is C-ordered float64, with a place for each pair."""
    cdef Py_ssize_t n = points.n
    if n < FEW_POINTS or (points.is_scalar and n * n * points.cost < SMALL_SCALAR_JOB):
        fill_pair_by_pair(points, crew, out)
    else:
        fill(points, points, crew, out, CONDENSED)


def fill_pair_by_pair(Points points, Crew crew, out):
    """As `fill_condensed`, on the calling thread, asking for each pair once and in order."""
    cdef double* place = <double*>address_of(out)
    cdef Py_ssize_t i, j
    for i in range(points.n - 1):
        crew.progress = 1 - (1 - <double>i / points.n) ** 2
        crew.checkpoint()
        for j in range(i + 1, points.n):
            place[0] = points.between(i, j)
            place += 1


def fill_rectangle(Points rows, Points columns, Crew crew, out, bint symmetric=True):
    """`out` is C-ordered float64, of shape (rows.n, columns.n)."""
    if rows.n == 0 or columns.n == 0:
        return
    if symmetric and 2 * columns.n <= NARROW < rows.n:
        fill(columns, rows, crew, out, TRANSPOSED)
    else:
        fill(rows, columns, crew, out, RECTANGLE)
