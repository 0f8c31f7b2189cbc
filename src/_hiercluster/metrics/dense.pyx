# build: vectorised
"""Rows of real coordinates, as points under one of the formulas."""

cimport cython
from libc.stdint cimport INT64_MAX, int64_t, uint64_t
from libc.string cimport memcpy

from _hiercluster.buffers cimport Workspace
from _hiercluster.compiler cimport prefetch
from _hiercluster.metrics.addresses cimport address_of
from _hiercluster.metrics.formulas cimport Column, Note, cell, norm_note
from _hiercluster.metrics.points cimport Panel, Points
from _hiercluster.metrics.tiles cimport (
    STRIP,
    Block,
    Loops,
    Strips,
    Table,
    note_of,
    offset_of,
    row_of,
)
from _hiercluster.squares cimport SIDE, turn_square

import numpy as np

from _hiercluster.metrics.tiles import LOOPS

ctypedef fused Cell:
    float
    double

ctypedef fused Source:
    float
    double


@cython.final
cdef class DensePoints(Points):
    """C-ordered float32 or float64 rows, which are not copied.

    `weights` and `scales` have a value per column. `offsets` and `sizes` have one per row: the
    first is subtracted from the row's cells, and the second is for the formula's last step.
    """

    cdef Table table
    cdef Loops loops
    cdef object arrays
    cdef Workspace memory
    cdef bint packs_float32

    def __init__(
        self, X, str formula, *, double cost=1, double p=2, weights=None, scales=None,
        offsets=None, sizes=None,
    ):
        cdef Py_ssize_t d = X.shape[1], k
        cdef bint is_float32 = X.itemsize == 4
        cdef const double[::1] given_weights = weights, given_scales = scales
        self.memory = Workspace()
        cdef Column* column = <Column*>self.memory.empty(d, sizeof(Column))
        for k in range(d):
            column[k] = Column(
                1 if weights is None else given_weights[k], 1 if scales is None else given_scales[k]
            )
        self.n = len(X)
        self.cost = cost * d
        self.loops = LOOPS[formula]
        self.is_scalar = formula == "Minkowski"
        self.packs_float32 = is_float32 and offsets is None
        self.table = Table(address_of(X), is_float32, d * X.itemsize, d, NULL, NULL, column, p)
        if offsets is not None:
            self.table.offsets = <const double*>address_of(offsets)
        notes = None
        if sizes is not None or formula == "Cosine":
            notes = np.zeros((self.n, 2))
            self.table.notes = <const Note*>address_of(notes)
            if sizes is not None:
                notes[:, 0] = sizes
            else:
                self.table.d -= d % 2
                with nogil:
                    note_norms(&self.table, self.n, d, <Note*>self.table.notes)
        self.arrays = X, offsets, notes

    @property
    def sizes(self):
        """The rows' sizes: under Cosine, their norms."""
        return self.arrays[2][:, 0]

    def has_zero_size(self):
        cdef Py_ssize_t i
        for i in range(self.n):
            if note_of(&self.table, i).size == 0:
                return True
        return False

    cdef double between(self, Py_ssize_t i, Py_ssize_t j) except? -1 nogil:
        return self.loops.pair(NULL, &self.table, i, j)

    cpdef Panel panel(self, const Py_ssize_t[::1] members):
        cdef DensePanel panel = DensePanel.__new__(DensePanel)
        panel.lay_out(self, members)
        return panel

    cpdef Py_ssize_t panel_bytes(self, Py_ssize_t width) except -1:
        return padded(width) * (self.table.d * (4 if self.packs_float32 else 8) + 24)


@cython.final
cdef class DensePanel(Panel):
    cdef DensePoints points
    cdef Strips strips
    cdef Workspace memory

    cdef int lay_out(self, DensePoints points, const Py_ssize_t[::1] members) except -1:
        cdef Py_ssize_t width = members.shape[0], room = padded(width), j
        self.memory = Workspace()
        cdef double* sizes = <double*>self.memory.empty(points.panel_bytes(width), 1)
        cdef double* lasts = sizes + room
        cdef Py_ssize_t* rows = <Py_ssize_t*>(lasts + room)
        cdef void* cells = lasts + 2 * room
        cdef const Table* table = &points.table
        self.points = points
        self.width = width
        self.strips = Strips(table, cells, points.packs_float32, rows, sizes, lasts)
        with nogil:
            for j in range(width):
                rows[j] = members[j]
            for j in range(width, room):
                rows[j] = members[width - 1]
            for j in range(room):
                sizes[j] = note_of(table, rows[j]).size
                lasts[j] = note_of(table, rows[j]).last
            if points.packs_float32:
                pack(table, <const float*>table.cells, rows, room, <float*>cells)
            elif table.is_float32:
                pack(table, <const float*>table.cells, rows, room, <double*>cells)
            else:
                pack(table, <const double*>table.cells, rows, room, <double*>cells)
        return 0

    cdef int distances(
        self, Points points, const Py_ssize_t* rows, Py_ssize_t n_rows,
        Py_ssize_t start, Py_ssize_t stop, double* out, Py_ssize_t out_stride,
    ) except -1 nogil:
        cdef Block block = Block(
            &(<DensePoints>points).table, rows, n_rows, start, stop, out, out_stride
        )
        self.points.loops.block(NULL, &self.strips, &block)
        return 0


cdef inline Py_ssize_t padded(Py_ssize_t width) noexcept nogil:
    return (width + STRIP - 1) // STRIP * STRIP


cdef void pack(
    const Table* table, const Source* cells, const Py_ssize_t* rows, Py_ssize_t n_rows, Cell* strips
) noexcept nogil:
    cdef Py_ssize_t d = table.d, stride = table.row_bytes // sizeof(Source), first = 0, j, k
    cdef const Source* sources[SIDE]
    cdef double offsets[SIDE]
    cdef Cell* corner
    while first < n_rows:
        corner = strips + first // STRIP * STRIP * d + first % STRIP
        for j in range(SIDE):
            sources[j] = cells + rows[first + j] * stride
            offsets[j] = offset_of(table, rows[first + j])
        k = 0
        while k + SIDE <= d:
            transpose(sources, offsets, k, SIDE, corner)
            for j in range(SIDE):
                prefetch(cells + rows[min(first + SIDE + j, n_rows - 1)] * stride + k)
            k += SIDE
        while k < d:
            transpose(sources, offsets, k, 1, corner)
            k += 1
        first += SIDE


cdef inline void transpose(
    const Source** sources, const double* offsets, Py_ssize_t first, Py_ssize_t depth, Cell* corner
) noexcept nogil:
    cdef double square[SIDE * SIDE]
    cdef Py_ssize_t j, k
    turn_square(sources, first, depth, &square[0])
    for k in range(depth):
        for j in range(SIDE):
            corner[(first + k) * STRIP + j] = <Cell>(square[k * SIDE + j] - offsets[j])


cdef void note_norms(const Table* table, Py_ssize_t n, Py_ssize_t d, Note* notes) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        notes[i] = norm_note(row_of(table, i), table.is_float32, offset_of(table, i), d)


def magnitudes(X):
    """The least nonzero and the greatest magnitude in a C-ordered array of floats.

    The greatest is NaN if any value is. Without a nonzero value, both are 0.
    """
    cdef const char* cells = address_of(X)
    cdef bint narrow = X.itemsize == 4
    cdef Py_ssize_t size = X.size, k
    cdef uint64_t least = <uint64_t>-1  # One is taken off each, so that zero wraps to the top.
    cdef int64_t greatest = 0, bits
    cdef double value, smallest
    with nogil:
        for k in range(size):
            value = cell(cells, narrow, k)
            memcpy(&bits, &value, sizeof(double))
            bits &= INT64_MAX
            greatest = max(greatest, bits)
            least = min(least, <uint64_t>bits - 1)
    least += 1
    memcpy(&smallest, &least, sizeof(double))
    memcpy(&value, &greatest, sizeof(double))
    return smallest, value
