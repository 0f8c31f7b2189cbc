# build: vectorised
"""Distances that the user has stored, read in place and offered as if they were computed."""

cimport cython
from cython cimport floating
from libc.math cimport INFINITY, NAN, fabs

from _hiercluster.compiler cimport prefetch
from _hiercluster.crew cimport Crew

import numpy as np

cdef enum:
    CHUNK = 1 << 18
    LANES = 32
    TILE = 64


cdef inline double cleaned(double value, double floor, double scale) noexcept nogil:
    return (value if value > floor else floor) * scale


@cython.final
cdef class Triangle(Points):
    """Pair i < j is values[offsets[i] + j], raised to `floor` and then multiplied by `scale`.

    If `is_mirrored`, the same holds for i > j, which spares walking down columns.
    """

    def __init__(
        self, values, const Py_ssize_t[::1] offsets, double floor, double scale, bint is_mirrored
    ):
        cdef const double[::1] doubles = None
        cdef const float[::1] floats = None
        if values.itemsize == sizeof(double):
            doubles = values
            self.doubles = &doubles[0]
        else:
            floats = values
            self.floats = &floats[0]
        self.buffers = doubles, floats, offsets
        self.offsets = &offsets[0]
        self.n = offsets.shape[0]
        self.cost = 8
        self.floor = floor
        self.scale = scale
        self.is_mirrored = is_mirrored

    cdef double between(self, Py_ssize_t i, Py_ssize_t j) except? -1 nogil:
        cdef Py_ssize_t at = self.offsets[min(i, j)] + max(i, j)
        cdef double value = self.floats[at] if self.doubles == NULL else self.doubles[at]
        return cleaned(value, self.floor, self.scale)

    cpdef Panel panel(self, const Py_ssize_t[::1] members):
        cdef TrianglePanel panel = TrianglePanel.__new__(TrianglePanel)
        cdef Py_ssize_t j
        panel.triangle = self
        panel.width = members.shape[0]
        panel.workspace = Workspace()
        panel.members = panel.workspace.indices(panel.width, 0)
        panel.offsets = panel.workspace.indices(panel.width, 0)
        panel.is_ascending = True
        for j in range(panel.width):
            panel.is_ascending &= j == 0 or members[j - 1] < members[j]
            panel.members[j] = members[j]
            panel.offsets[j] = self.offsets[members[j]]
        return panel

    cpdef Py_ssize_t panel_bytes(self, Py_ssize_t width) except -1:
        return 2 * sizeof(Py_ssize_t) * width


@cython.final
cdef class TrianglePanel(Panel):
    cdef void retire(self, Py_ssize_t column) noexcept nogil:
        """Spare the cache miss for a column that is no longer wanted. It will read as nonsense."""
        self.offsets[column] = self.triangle.offsets[0]

    cdef int distances(
        self, Points points, const Py_ssize_t* rows, Py_ssize_t n_rows,
        Py_ssize_t start, Py_ssize_t stop, double* out, Py_ssize_t out_stride,
    ) except -1 nogil:
        cdef Py_ssize_t i
        for i in range(n_rows):
            if self.triangle.doubles == NULL:
                read_row(self, self.triangle.floats, rows[i], start, stop, out + i * out_stride)
            else:
                read_row(self, self.triangle.doubles, rows[i], start, stop, out + i * out_stride)
        return 0


cdef void read_row(
    TrianglePanel panel, const floating* values, Py_ssize_t point,
    Py_ssize_t start, Py_ssize_t stop, double* out,
) noexcept nogil:
    cdef const Py_ssize_t* members = panel.members
    cdef const Py_ssize_t* offsets = panel.offsets
    cdef const floating* across = values + panel.triangle.offsets[point]
    cdef const floating* down = values + point
    cdef double floor = panel.triangle.floor, scale = panel.triangle.scale
    cdef Py_ssize_t split = start, j, first, span
    cdef bint is_mirrored = panel.triangle.is_mirrored
    if not panel.is_ascending:
        for j in range(start, stop):
            if members[j] > point or is_mirrored:
                out[j - start] = cleaned(across[members[j]], floor, scale)
            elif members[j] < point:
                out[j - start] = cleaned(down[offsets[j]], floor, scale)
            else:
                out[j - start] = 0
        return

    # Asking for every cache line before using any keeps many misses in flight.
    while split < stop and members[split] < point and not is_mirrored:
        prefetch(down + offsets[split])
        split += 1
    first = split + (split < stop and members[split] == point)
    span = members[stop - 1] - members[first] + 1 if first < stop else 0
    if span < 8 * (stop - first):
        for j in range((span + 7) // 8):
            prefetch(across + members[first] + 8 * j)

    for j in range(start, split):
        out[j - start] = cleaned(down[offsets[j]], floor, scale)
    if first > split:
        out[split - start] = 0
    if span == stop - first and span:
        across += members[first] - first
        for j in range(first, stop):
            out[j - start] = cleaned(across[j], floor, scale)
    else:
        for j in range(first, stop):
            out[j - start] = cleaned(across[members[j]], floor, scale)


cdef struct Survey:
    const void* values
    bint is_double
    Py_ssize_t size  # Values in all, or along one side of a square.
    double* results  # Two for each task.


cdef void find_range(const floating* values, Py_ssize_t count, double* result) noexcept nogil:
    cdef floating low[LANES]
    cdef floating high[LANES]
    cdef floating poison[LANES]
    cdef floating value
    cdef Py_ssize_t group, j, whole = count // LANES
    for j in range(LANES):
        low[j] = high[j] = values[min(whole * LANES + j, count - 1)]
        poison[j] = low[j] * 0
    for group in range(whole):
        for j in range(LANES):
            value = values[group * LANES + j]
            low[j] = value if value < low[j] else low[j]
            high[j] = value if value > high[j] else high[j]
            poison[j] += value * 0
    result[0], result[1] = INFINITY, -INFINITY
    for j in range(LANES):
        if poison[j] != 0:
            result[0] = result[1] = NAN
            return
        result[0] = min(result[0], low[j])
        result[1] = max(result[1], high[j])


cdef int range_task(void* context, Py_ssize_t task, int worker) except -1 nogil:
    cdef Survey* survey = <Survey*>context
    cdef Py_ssize_t start = task * CHUNK, count = min(CHUNK, survey.size - start)
    if survey.is_double:
        find_range(<const double*>survey.values + start, count, survey.results + 2 * task)
    else:
        find_range(<const float*>survey.values + start, count, survey.results + 2 * task)
    return 0


def value_range(const floating[::1] values, Crew crew):
    """The least and the greatest value, or NaN twice if any is not finite."""
    cdef Py_ssize_t n_tasks = (values.shape[0] + CHUNK - 1) // CHUNK, task
    cdef Workspace workspace = Workspace()
    cdef double* results = workspace.full(2 * n_tasks, 0)
    cdef Survey survey = Survey(&values[0], floating is double, values.shape[0], results)
    cdef double low = INFINITY, high = -INFINITY
    with nogil:
        crew.run(range_task, &survey, n_tasks)
    for task in range(n_tasks):
        if results[2 * task] != results[2 * task]:
            return NAN, NAN
        low = min(low, results[2 * task])
        high = max(high, results[2 * task + 1])
    return low, high


cdef double band_asymmetry(const floating* square, Py_ssize_t n, Py_ssize_t top) noexcept nogil:
    cdef double worst[TILE]
    cdef double gap
    cdef Py_ssize_t rows = min(TILE, n - top), i, j
    for i in range(TILE):
        worst[i] = 0
    for j in range(top, n):
        prefetch(square + min(j + 8, n - 1) * n + top)
        for i in range(rows):
            gap = fabs(<double>square[(top + i) * n + j] - square[j * n + top + i])
            worst[i] = gap if gap > worst[i] else worst[i]
    for i in range(TILE):
        worst[0] = max(worst[0], worst[i])
    return worst[0]


cdef int asymmetry_task(void* context, Py_ssize_t task, int worker) except -1 nogil:
    cdef Survey* survey = <Survey*>context
    if survey.is_double:
        survey.results[task] = band_asymmetry(<double*>survey.values, survey.size, task * TILE)
    else:
        survey.results[task] = band_asymmetry(<float*>survey.values, survey.size, task * TILE)
    return 0


def worst_asymmetry(const floating[:, ::1] square, Crew crew):
    """The largest gap between a finite square matrix and its transpose, and a slice of its rows."""
    cdef Py_ssize_t n = square.shape[0]
    gaps = np.empty((n + TILE - 1) // TILE)
    cdef double[::1] results = gaps
    cdef Survey survey = Survey(&square[0, 0], floating is double, n, &results[0])
    with nogil:
        crew.run(asymmetry_task, &survey, results.shape[0])
    band = gaps.argmax()
    return gaps[band], slice(band * TILE, (band + 1) * TILE)
