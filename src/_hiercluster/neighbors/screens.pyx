# build: vectorised
"""Float32 bounds that rule pairs out in bulk, and leave the rest to `Points.between`."""

cimport cython
from libc.float cimport FLT_MAX
from libc.math cimport INFINITY
from libc.string cimport memcpy

import numpy as np

from _hiercluster.metrics.points cimport Panel, Points
from _hiercluster.metrics.products cimport PANEL_WIDTH, dot_products
from _hiercluster.neighbors.filter_rows cimport FilterRows
from _hiercluster.neighbors.undefined cimport require_defined

from _hiercluster.buffers import aligned_empty


cdef class Screen:
    """A pair that is at most `distance` apart has a bound of at most `limit_for(distance)`."""

    cdef int choose_columns(self, const Py_ssize_t[::1] members) except -1:
        raise NotImplementedError

    cdef int bounds(
        self, const Py_ssize_t* rows, Py_ssize_t n_rows, Py_ssize_t start, Py_ssize_t stop,
        float* out, int worker,
    ) except -1 nogil:
        """Like `Panel.distances`. The rest of each row of `out` is filled with infinity."""
        raise NotImplementedError

    cdef float limit_for(self, double distance) noexcept nogil:
        return saturated(distance)


@cython.final
cdef class PanelScreen(Screen):
    """For any metric: the distances themselves, rounded."""

    cdef Panel panel
    cdef const Py_ssize_t[::1] members

    def __init__(self, Points points not None):
        self.points = points

    cdef int choose_columns(self, const Py_ssize_t[::1] members) except -1:
        self.panel = None
        self.panel = self.points.panel(members)
        self.members = members
        return 0

    cdef int bounds(
        self, const Py_ssize_t* rows, Py_ssize_t n_rows, Py_ssize_t start, Py_ssize_t stop,
        float* out, int worker,
    ) except -1 nogil:
        cdef double distances[SCREEN_ROWS * SCREEN_COLUMNS]
        cdef Py_ssize_t count = stop - start, i, j
        self.panel.distances(self.points, rows, n_rows, start, stop, distances, SCREEN_COLUMNS)
        for i in range(n_rows):
            require_defined(distances + i * SCREEN_COLUMNS, rows[i], &self.members[start], count)
            for j in range(count):
                out[i * SCREEN_COLUMNS + j] = saturated(distances[i * SCREEN_COLUMNS + j])
            for j in range(count, SCREEN_COLUMNS):
                out[i * SCREEN_COLUMNS + j] = INFINITY
        return 0


@cython.final
cdef class ProductScreen(Screen):
    """For the metrics that `FilterRows` serves: a matrix product, less its greatest error."""

    def __init__(self, Points points not None, X, str metric, crew, n_axes=None):
        self.points = points
        self.is_rough = True
        self.filtered = FilterRows(X, metric, crew, n_axes)
        self.squares_distances = metric == "euclidean"
        cdef Py_ssize_t room = points.n + PANEL_WIDTH
        self.panels = aligned_empty(room * self.filtered.d, np.float32)
        self.column_norms = np.empty(points.n, np.float32)
        self.gathered = np.empty((crew.size, SCREEN_ROWS * self.filtered.d), np.float32)

    cdef int choose_columns(self, const Py_ssize_t[::1] members) except -1:
        cdef Py_ssize_t j
        with nogil:
            self.filtered.pack(&members[0], members.shape[0], &self.panels[0])
            for j in range(members.shape[0]):
                self.column_norms[j] = self.filtered.lower_norms[members[j]]
        return 0

    cdef int bounds(
        self, const Py_ssize_t* rows, Py_ssize_t n_rows, Py_ssize_t start, Py_ssize_t stop,
        float* out, int worker,
    ) except -1 nogil:
        cdef Py_ssize_t d = self.filtered.d, count = stop - start, i, j
        cdef Py_ssize_t n_in_place = 0
        cdef float* gathered = &self.gathered[worker, 0]
        cdef const float* norms = &self.column_norms[start]
        cdef float norm
        for i in range(n_rows):
            n_in_place += rows[i] == rows[0] + i
        if n_in_place == n_rows:
            gathered = &self.filtered.rows[rows[0], 0]
        else:
            for i in range(n_rows):
                memcpy(gathered + i * d, &self.filtered.rows[rows[i], 0], d * sizeof(float))
        dot_products(
            gathered, n_rows, &self.panels[start * d], (count + PANEL_WIDTH - 1) // PANEL_WIDTH, d,
            out, SCREEN_COLUMNS,
        )
        for i in range(n_rows):
            norm = self.filtered.lower_norms[rows[i]]
            for j in range(count):
                out[j] = norm + norms[j] - (out[j] + out[j])
            for j in range(count, SCREEN_COLUMNS):
                out[j] = INFINITY
            out += SCREEN_COLUMNS
        return 0

    cdef float limit_for(self, double distance) noexcept nogil:
        if distance < 0:
            return -INFINITY
        cdef double scaled = self.filtered.unit * distance
        return saturated(scaled * distance if self.squares_distances else scaled)


cdef inline float saturated(double value) noexcept nogil:
    """Rounding keeps the order of values, and infinity stays free to mean "no pair"."""
    cdef float rounded = <float>value
    return rounded if rounded < FLT_MAX else FLT_MAX
