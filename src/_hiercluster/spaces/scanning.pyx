"""Centroids behind a float32 filter, few enough that each search can bound the cost of all."""

from libc.stdint cimport uint64_t

from _hiercluster.compiler cimport lowest_bit
from _hiercluster.crew cimport Crew
from _hiercluster.linkage.formulas cimport Method
from _hiercluster.metrics.points cimport Points
from _hiercluster.metrics.products cimport PANEL_WIDTH
from _hiercluster.neighbors.screens cimport ProductScreen
from _hiercluster.spaces.geometric cimport WEIGHED_GAP

import numpy as np


cdef class ScanningSpace(GeometricSpace):
    def __init__(self, X, str metric, Method method, Points points, Crew crew):
        cdef Py_ssize_t n = X.shape[0], count = 0, x
        self.set_up(X, metric, method, points, crew, None)
        indexed = np.empty(n, np.intp)
        cdef Py_ssize_t[::1] clusters = indexed
        for x in range(n):
            clusters[count] = x
            count += self.is_indexed(x)
        cdef Points distinct = Points()
        distinct.n = count
        cdef ProductScreen screen = ProductScreen(
            distinct, X if count == n else X[indexed[:count]], metric, crew
        )
        screen.choose_columns(np.arange(count))
        self.cost_unit = screen.filtered.unit
        self.columns = FilteredColumns(
            screen, clusters[:count], self.centroids, n, self.form == WEIGHED_GAP,
            self.form == MEAN_SQUARE, crew,
        )
        self.visit = self.workspace.indices(n, 0)

    cdef int search(self, Query* query, int worker) except -1 nogil:
        self.columns.batch[0], self.columns.batch_size = query.x, 1
        self.columns.bound_batch()
        self.n_passes += 1
        cdef Py_ssize_t likeliest = self.columns.likeliest()
        if likeliest >= 0 and likeliest != query.x:
            self.visit[likeliest] = self.n_passes
            self.weigh(query, likeliest)
        return self.weigh_row(query)

    cdef int weigh_row(self, Query* query) except -1 nogil:
        """Weigh what this pass has not met, and the batch's first row leaves within reach."""
        cdef float* costs = self.columns.costs
        cdef const float* least_costs = self.columns.least_costs
        cdef double limit = limit_of(self, query)
        cdef Py_ssize_t panel, j, y
        cdef uint64_t flags
        for panel in range(self.columns.n_panels()):
            if least_costs[panel] > limit:
                continue
            flags = self.columns.flags_within(0, panel, <float>limit)
            while flags:
                j = panel * PANEL_WIDTH + lowest_bit(flags)
                flags &= flags - 1
                y = self.columns.cluster_at[j]
                if costs[j] <= limit and y >= 0 and y != query.x and self.visit[y] != self.n_passes:
                    costs[j] = cost_of(self, self.weigh(query, y))
                    limit = limit_of(self, query)
        return 0

    cdef int rename(self, Py_ssize_t x, Py_ssize_t y) except -1 nogil:
        self.columns.rename(x, y)
        return 0

    cdef int reindex(self, Py_ssize_t x, Py_ssize_t y, double nx, double height) except -1 nogil:
        self.columns.merge(x, y)
        return 0
