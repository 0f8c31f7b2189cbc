# build: vectorised
"""The whole square matrix, for so few points that keeping track of cached rows would cost more."""

cimport cython
from libc.math cimport INFINITY
from libc.string cimport memcpy

from _hiercluster.linkage.formulas cimport SINGLE, merge_rows
from _hiercluster.linkage.space cimport Neighbor, lower_bounds
from _hiercluster.metrics.points cimport PANEL_STEP, Panel
from _hiercluster.neighbors.undefined cimport require_defined
from _hiercluster.scans cimport SCAN_LANES, find_sum, least_sum, row_stride
from _hiercluster.squares cimport SIDE, turn_into

import numpy as np

from _hiercluster.linkage.space import OVERFLOW

cdef double WORTH_THREADS = 8e6  # In units of `Points.cost`.

MOST_POINTS = 1200
cdef const Py_ssize_t[::1] EVERY_POINT = np.arange(MOST_POINTS)

cdef struct Filling:
    void* space
    void* points
    void* panel


cpdef Space matrix_of_points(Points points, Method method, Crew crew):
    cdef Py_ssize_t n = points.n, n_bands = (n - 1) // PANEL_STEP + 1, band
    cdef MatrixSpace space = MatrixSpace.__new__(MatrixSpace)
    space.prepare(n, method, crew)
    cdef Panel panel = points.panel(EVERY_POINT[:n])
    cdef Filling filling = Filling(<void*>space, <void*>points, <void*>panel)
    with nogil:
        if 0.5 * n * n * (points.cost + 16) > WORTH_THREADS:
            crew.run(fill_band, &filling, n_bands)
        else:
            for band in range(n_bands):
                fill_band(&filling, band, 0)
    return space


cdef int fill_band(void* context, Py_ssize_t band, int worker) except -1 nogil:
    cdef Filling* job = <Filling*>context
    return (<MatrixSpace>job.space).measure(<Points>job.points, <Panel>job.panel, band * PANEL_STEP)


cdef Space matrix_of_distances(const double* condensed, Py_ssize_t n, Method method, Crew crew):
    cdef MatrixSpace space = MatrixSpace.__new__(MatrixSpace)
    cdef Py_ssize_t i, j
    space.prepare(n, method, crew)
    for i in range(n):
        for j in range(i - i % SIDE, i):
            space.row(i)[j] = space.row(j)[i]
        space.row(i)[i] = INFINITY
        memcpy(space.row(i) + i + 1, condensed, (n - i - 1) * sizeof(double))
        condensed += n - i - 1
        if i % SIDE == SIDE - 1:
            space.mirror(i + 1 - SIDE, i + 1)
    return space


@cython.final
cdef class MatrixSpace(Space):
    cdef double* matrix
    cdef Py_ssize_t stride
    # Low indices die first. Work starts at the group of lanes that holds the lowest live one.
    cdef Py_ssize_t lowest, first
    cdef double* size
    cdef double* dead_penalty  # Infinity hides a column from a scan.
    cdef double* bound  # The distance that `seek` or `undercut` last reported.
    cdef Py_ssize_t* live  # In no order.
    cdef Py_ssize_t* place_in_live

    cdef int prepare(self, Py_ssize_t n, Method method, Crew crew) except -1:
        cdef Py_ssize_t stride = row_stride(n), i, j
        self.start(n, method, crew)
        self.n_seekers, self.stride = n - 1, stride
        # Mirroring writes whole squares, and so a few rows past the last.
        self.size = <double*>self.workspace.empty((n + SIDE + 3) * stride, sizeof(double))
        self.bound, self.dead_penalty = self.size + stride, self.size + 2 * stride
        self.matrix = self.size + 3 * stride
        for j in range(stride):
            self.size[j], self.bound[j] = 1, -INFINITY
            self.dead_penalty[j] = 0 if j < n else INFINITY
        for i in range(n):  # Scans and merges run past the last column.
            for j in range(SCAN_LANES):
                self.row(i)[stride - 8 - SCAN_LANES + j] = 0
        self.live, self.place_in_live = self.workspace.arange(n), self.workspace.arange(n)
        return 0

    cdef int measure(self, Points points, Panel panel, Py_ssize_t top) except -1 nogil:
        """Fill a band of rows from the diagonal on, and the columns that mirror them."""
        cdef Py_ssize_t n = self.n, bottom = min(top + PANEL_STEP, n), i
        cdef const Py_ssize_t* rest = self.live + top
        panel.distances(points, rest, bottom - top, top, n, self.row(top) + top, self.stride)
        for i in range(top, bottom):
            require_defined(self.row(i) + top, i, rest, n - top)
            self.row(i)[i] = INFINITY
        self.mirror(top, bottom)
        return 0

    cdef void mirror(self, Py_ssize_t top, Py_ssize_t bottom) noexcept nogil:
        """Copy these rows, from column `bottom` on, into their columns."""
        cdef const double* rows[SIDE]
        cdef Py_ssize_t column = bottom, group, j
        while column < self.n:
            for group in range(top // SIDE, bottom // SIDE):
                for j in range(SIDE):
                    rows[j] = self.row(group * SIDE + j)
                turn_into(&rows[0], column, SIDE, self.matrix + group * SIDE, self.stride)
            column += SIDE

    cdef inline double* row(self, Py_ssize_t x) noexcept nogil:
        return self.matrix + x * self.stride

    cdef inline Py_ssize_t locate(
        self, Py_ssize_t x, Py_ssize_t first, double least
    ) except -1 nogil:
        if not least < INFINITY:
            with gil:
                raise ValueError(OVERFLOW)
        return find_sum(self.row(x), self.dead_penalty, first, least)

    cdef Py_ssize_t nearest(self, Py_ssize_t x, Py_ssize_t previous) except -1 nogil:
        cdef double least = least_sum(self.row(x), self.dead_penalty, self.first, self.n)
        if previous >= 0 and self.row(x)[previous] <= least:
            return previous
        return self.locate(x, self.first, least)

    cdef int seek(self, Py_ssize_t x, Neighbor* found) except -1 nogil:
        """A cluster answers for those of higher index."""
        self.bound[x] = least_sum(self.row(x), self.dead_penalty, x + 1, self.n)
        found[0] = Neighbor(self.locate(x, x + 1, self.bound[x]), self.bound[x])
        return 0

    cdef Py_ssize_t undercut(self, Py_ssize_t y, Neighbor* seekers) except -1 nogil:
        return lower_bounds(self.row(y), self.bound, y, seekers)

    cdef double distance(self, Py_ssize_t x, Py_ssize_t y) except? -1 nogil:
        return self.row(x)[y]

    cdef int merge(self, Py_ssize_t x, Py_ssize_t y) except -1 nogil:
        cdef Py_ssize_t n_live = self.n - self.forest.n_merges - 1, stride = self.stride, k
        cdef Py_ssize_t first = self.first
        cdef Py_ssize_t* live = self.live
        cdef double* row = self.row(y)
        cdef double* column = self.matrix + y
        cdef double height = self.row(x)[y]
        merge_rows(
            self.method, self.row(x) + first, row + first, height, self.size[x], self.size[y],
            self.size + first, (self.n + 7) // 8 * 8 - first,
        )
        row[y] = self.dead_penalty[x] = INFINITY
        self.bound[x] = -INFINITY
        self.size[y] += self.size[x]
        live[self.place_in_live[x]] = live[n_live]
        self.place_in_live[live[n_live]] = self.place_in_live[x]
        if self.method != SINGLE:  # Prim's algorithm reads only the newest row.
            for k in range(n_live):
                column[live[k] * stride] = row[live[k]]
        self.record(x, y, height)
        while self.node[self.lowest] < 0:
            self.lowest += 1
        self.first = self.lowest - self.lowest % SCAN_LANES
        return 0
