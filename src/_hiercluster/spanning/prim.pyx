# build: vectorised
"""Prim's algorithm as SciPy runs it: from point 0, taking the lowest index among equals."""

cimport cython
from libc.math cimport INFINITY, NAN, isnan
from libc.stdint cimport INT64_MAX, int64_t

import numpy as np

from _hiercluster.buffers cimport Workspace
from _hiercluster.compiler cimport prefetch
from _hiercluster.crew cimport Crew
from _hiercluster.keys cimport key_of
from _hiercluster.metrics.addresses cimport address_of

cdef enum:
    # Work in the units of Points.cost.
    LEAST_TASK = 28_000
    AMPLE_TASK = 4_000_000
    PAIR_OVERHEAD = 8
    STORED_COST = 24
    LOOKAHEAD = 48


cdef class Prim:
    """The algorithm. A subclass supplies the distances."""

    cdef int prepare(self, Py_ssize_t n, double cost, Py_ssize_t layout_cost, Crew crew) except -1:
        cdef Py_ssize_t n_stretches = count_stretches(n), j
        self.crew, self.workspace = crew, Workspace()
        self.n = self.width = self.n_outside = n
        self.cost, self.layout_cost = cost, layout_cost
        self.members = self.workspace.arange(n)
        self.gaps = self.workspace.full(n_stretches * STRETCH, NAN)
        self.least = <int64_t*>self.workspace.empty(n_stretches, sizeof(int64_t))
        for j in range(n):
            self.gaps[j] = INFINITY
        for j in range(n_stretches):
            self.least[j] = key_of(INFINITY)
        return 0

    def grow(self):
        """Return the points in the order that they join, and the gap of each but the first."""
        order, heights = np.empty(self.n, np.intp), np.empty(self.n - 1)
        cdef Py_ssize_t* joined = <Py_ssize_t*>address_of(order)
        cdef double* height = <double*>address_of(heights)
        cdef Py_ssize_t column = 0, step
        joined[0] = 0
        with nogil:
            for step in range(self.n - 1):
                self.gaps[column] = NAN
                self.least[column // STRETCH] = least_key(self.gaps, column // STRETCH)
                self.n_outside -= 1
                column = self.next_after(joined[step])
                joined[step + 1], height[step] = self.members[column], self.gaps[column]
        return order, heights

    cdef Py_ssize_t next_after(self, Py_ssize_t point) except -1 nogil:
        """The column that joins next, now that `point` has."""
        self.crew.progress = 1 - (self.n_outside / <double>self.n) ** 2
        self.relax(&point, 1)
        return self.nearest()

    cdef Py_ssize_t nearest(self) noexcept nogil:
        """The first column with the least known gap."""
        cdef const int64_t* least = self.least
        cdef Py_ssize_t n_stretches = count_stretches(self.width), first = self.width, j
        cdef int64_t key = INT64_MAX
        for j in range(n_stretches):
            key = min(key, least[j])
        for j in range(n_stretches):
            first = min(first, j if least[j] == key else n_stretches)
        cdef const double* gaps = self.gaps + first * STRETCH
        cdef Py_ssize_t within = STRETCH
        for j in range(STRETCH):
            within = min(within, j if key_of(gaps[j]) == key else STRETCH)
        return first * STRETCH + within

    cdef int relax(self, const Py_ssize_t* rows, Py_ssize_t n_rows) except -1 nogil:
        """Lower each gap to its column's distance from these points of the tree."""
        self.wasted += n_rows * (self.width - self.n_outside)
        if self.wasted > self.layout_cost * (self.width + STRETCH):
            self.drop_joined()
        cdef double work = n_rows * self.width * (self.cost + PAIR_OVERHEAD)
        cdef double n_tasks = max(min(work / LEAST_TASK, self.crew.size), work / AMPLE_TASK, 1)
        self.rows, self.n_rows = rows, n_rows
        self.task_width = count_stretches((self.width - 1) // <Py_ssize_t>n_tasks + 1) * STRETCH
        if work > LEAST_TASK:
            self.crew.checkpoint()
        return self.crew.run(relax_task, <void*>self, (self.width - 1) // self.task_width + 1)

    cdef int drop_joined(self) except -1 nogil:
        cdef Py_ssize_t kept = 0, j
        cdef Py_ssize_t* members = self.members
        cdef double* gaps = self.gaps
        for j in range(self.width):
            members[kept], gaps[kept] = members[j], gaps[j]
            kept += not isnan(gaps[j])
        for j in range(kept, self.width):
            gaps[j] = NAN
        for j in range(count_stretches(kept)):
            self.least[j] = least_key(gaps, j)
        self.width, self.wasted = kept, 0
        return self.choose_columns()

    cdef int relax_columns(self, Py_ssize_t start, Py_ssize_t stop, int worker) except -1 nogil:
        raise NotImplementedError

    cdef int choose_columns(self) except -1 nogil:
        """Called when the columns have changed."""
        return 0


cdef int relax_task(void* context, Py_ssize_t task, int worker) except -1 nogil:
    cdef Py_ssize_t start = task * (<Prim>context).task_width, stretch
    cdef Py_ssize_t stop = min(start + (<Prim>context).task_width, (<Prim>context).width)
    (<Prim>context).relax_columns(start, stop, worker)
    for stretch in range(start // STRETCH, count_stretches(stop)):
        (<Prim>context).least[stretch] = least_key((<Prim>context).gaps, stretch)
    return 0


cdef inline Py_ssize_t count_stretches(Py_ssize_t width) noexcept nogil:
    return (width + STRETCH - 1) // STRETCH


cdef inline int64_t least_key(const double* gaps, Py_ssize_t stretch) noexcept nogil:
    """NAN, which has no sign bit, gives a key above infinity's."""
    cdef int64_t key = INT64_MAX
    cdef Py_ssize_t j
    for j in range(STRETCH):
        key = min(key, key_of(gaps[stretch * STRETCH + j]))
    return key


@cython.final
cdef class StoredPrim(Prim):
    """Pair i < j is values[offsets[i] + j], in float32 or float64, or `floor` if that is more."""

    cdef object arrays
    cdef const void* values
    cdef const Py_ssize_t* offsets
    cdef bint is_float32
    cdef double floor

    def __init__(self, values, offsets, double floor, Crew crew not None):
        self.arrays = values, offsets
        self.values, self.is_float32 = address_of(values), values.itemsize == 4
        self.offsets, self.floor = <const Py_ssize_t*>address_of(offsets), floor
        self.prepare(len(offsets), STORED_COST, 2, crew)

    cdef int relax_columns(self, Py_ssize_t start, Py_ssize_t stop, int worker) except -1 nogil:
        if self.is_float32:
            relax_stored(self, <const float*>self.values, start, stop)
        else:
            relax_stored(self, <const double*>self.values, start, stop)
        return 0


cdef void relax_stored(
    StoredPrim prim, const cython.floating* values, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    cdef const Py_ssize_t* members = prim.members
    cdef const Py_ssize_t* offsets = prim.offsets
    cdef double* gaps = prim.gaps
    cdef double floor = prim.floor
    cdef Py_ssize_t row = prim.rows[0], earlier = start, j
    for j in range(start, stop):
        earlier += members[j] < row
    for j in range(start, earlier):
        prefetch(&values[offsets[members[min(j + LOOKAHEAD, earlier - 1)]] + row])
        lower_gap(gaps + j, values[offsets[members[j]] + row], floor)
    for j in range(earlier + (earlier < stop and members[earlier] == row), stop):
        lower_gap(gaps + j, values[offsets[row] + members[j]], floor)


cdef inline void lower_gap(double* gap, double value, double floor) noexcept nogil:
    value = value if value > floor else floor
    gap[0] = value if value < gap[0] else gap[0]
