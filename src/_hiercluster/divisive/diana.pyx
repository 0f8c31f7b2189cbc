# build: vectorised
"""DIANA (Kaufman and Rousseeuw, 1990), in linear memory.

Each point carries the sum of its distances within its cluster, and a bound on the greatest of them.
Children inherit both, so peeling a few points off a cluster costs only those points' rows.
"""

cimport cython
from libc.math cimport INFINITY

from _hiercluster.buffers cimport Workspace
from _hiercluster.crew cimport Crew, Task
from _hiercluster.metrics.points cimport PANEL_STEP, Panel, Points
from _hiercluster.scans cimport SCAN_LANES, find_sum, least_sum

import numpy as np

from _hiercluster.linkage.labelling import linkage_matrix

cdef enum:
    BAND = 32  # Rows that a survey measures at once,
    WIDEST = 256  # to at most so many columns.
    FEW_POINTS = 8  # Up to here, laying out a panel takes longer than the pairs do.

# In units of `Points.cost`.
cdef double PAIR_OVERHEAD = 8
cdef double LEAST_SHARED = 2e4
cdef double GREATEST_TASK = 2e8
# Inherited sums are differences. They are taken afresh before this factor of accuracy is lost.
cdef double MOST_SHRINKAGE = 64

cdef struct Cluster:
    Py_ssize_t start, size  # Its place in the order of the points.
    double mass  # Size times diameter, when its sums were last taken afresh.


cdef int survey_task(void* diana, Py_ssize_t task, int worker) except -1 nogil:
    return (<Diana>diana).survey_columns(task, worker)


cdef int reach_task(void* diana, Py_ssize_t task, int worker) except -1 nogil:
    return (<Diana>diana).reach_columns(task)


cdef int move_task(void* diana, Py_ssize_t task, int worker) except -1 nogil:
    return (<Diana>diana).move_columns(task)


@cython.final
cdef class Diana:
    cdef Points points
    cdef Crew crew
    cdef Workspace workspace
    cdef Py_ssize_t[::1] order
    cdef double* all_totals
    cdef double* all_reaches
    cdef double* scratch

    # The cluster in hand. Arrays have an entry for each of its members.
    cdef Panel panel
    cdef Py_ssize_t size
    cdef Py_ssize_t* members
    cdef double* totals
    cdef double* reaches  # Negated, as the scans find the least.
    cdef double* to_splinter
    cdef double* losses  # How much farther the splinter is than the rest, times both their sizes.
    cdef double* barred  # Infinite for the splinter and past the end, and otherwise 0.
    cdef double* row
    cdef Py_ssize_t* spare
    cdef Py_ssize_t n_moved

    # The pass in hand: its rows, and its blocks of columns with the least value in each.
    cdef Py_ssize_t top, bottom, width, n_blocks
    cdef double* leasts

    def __init__(self, Points points, Crew crew):
        cdef Py_ssize_t n = points.n, padded = n + SCAN_LANES
        self.points = points
        self.crew = crew
        self.order = np.arange(n, dtype=np.intp)
        self.workspace = Workspace()
        self.all_totals = self.workspace.full(n, 0)
        self.all_reaches = self.workspace.full(padded, 0)
        self.scratch = self.workspace.full(crew.size * BAND * min(<Py_ssize_t>WIDEST, n), 0)
        self.to_splinter = self.workspace.full(n, 0)
        self.losses = self.workspace.full(padded, 0)
        self.barred = self.workspace.full(padded, 0)
        self.row = self.workspace.full(padded, 0)
        self.spare = self.workspace.indices(n, 0)
        self.leasts = self.workspace.full(n // PANEL_STEP + 1, 0)

    def linkage_matrix(self):
        """Heights are diameters. A distance that is not finite raises FloatingPointError(i, j)."""
        cdef Py_ssize_t n = self.points.n, n_queued = 1, step, n_first, merge
        cdef Cluster* queue = <Cluster*>self.workspace.empty(n, sizeof(Cluster))
        cdef Cluster cluster, child
        cdef double pairs_left = <double>n * n
        pairs, heights = np.empty((n - 1, 2), np.intp), np.empty(n - 1)
        cdef Py_ssize_t[:, ::1] pair = pairs
        cdef double[::1] height = heights
        queue[0] = Cluster(0, n, INFINITY)
        with nogil:
            for step in range(n - 1):
                # Breadth first, so that of two equally wide clusters the shallower splits first.
                cluster, merge = queue[step], n - 2 - step
                self.take(cluster)
                height[merge] = self.diameter(&cluster)
                n_first = self.split() if height[merge] > 0 else cluster.size // 2
                pair[merge, 0], pair[merge, 1] = self.members[0], self.members[n_first]
                child = Cluster(cluster.start, n_first, cluster.mass)
                if child.size > 1:
                    queue[n_queued] = child
                    n_queued += 1
                child = Cluster(cluster.start + n_first, cluster.size - n_first, cluster.mass)
                if child.size > 1:
                    queue[n_queued] = child
                    n_queued += 1
                pairs_left -= 2.0 * n_first * child.size
                self.crew.progress = 1 - pairs_left / n / n
                self.crew.checkpoint()
        return linkage_matrix(pairs, heights, True)

    cdef int take(self, Cluster cluster) except -1 nogil:
        cdef Py_ssize_t j
        self.size = cluster.size
        self.members = &self.order[cluster.start]
        self.totals = self.all_totals + cluster.start
        self.reaches = self.all_reaches + cluster.start
        for j in range(cluster.size):
            self.barred[j] = 0
        for j in range(cluster.size, cluster.size + SCAN_LANES):
            self.barred[j] = INFINITY
        if cluster.size > FEW_POINTS:
            with gil:
                self.panel = None
                self.panel = self.points.panel(
                    self.order[cluster.start:cluster.start + cluster.size]
                )
        return 0

    cdef double diameter(self, Cluster* cluster) except -1 nogil:
        """Tighten the loosest bounds one at a time, unless so many are loose that a survey pays."""
        cdef Py_ssize_t member, _attempt
        cdef double widest = 0
        for _attempt in range(self.size // 16 if cluster.mass < INFINITY else 0):
            member = self.find_least(self.reaches)
            if -self.reaches[member] <= widest:
                if cluster.mass <= MOST_SHRINKAGE * self.size * widest:
                    return widest
                break
            self.reaches[member] = self.sweep_row(member, reach_task)
            widest = max(widest, -self.reaches[member])
        self.survey()
        widest = 0.0 - self.reaches[self.find_least(self.reaches)]
        cluster.mass = self.size * widest
        return widest

    cdef int survey(self) except -1 nogil:
        """Take every member's sum and reach afresh."""
        cdef double pair_cost = self.points.cost + PAIR_OVERHEAD
        cdef Py_ssize_t step = <Py_ssize_t>(GREATEST_TASK / (WIDEST * pair_cost)) + 1, i, j
        for j in range(self.size):
            self.totals[j] = self.reaches[j] = 0
        self.width = WIDEST if self.size >= 8 * WIDEST else PANEL_STEP
        self.bottom = 0
        while self.bottom < self.size:
            self.top, self.bottom = self.bottom, min(self.bottom + step, self.size)
            self.run(survey_task)
            self.crew.checkpoint()
        for i in range(self.size):
            if not self.totals[i] < INFINITY:
                self.measure(i, 1, 0, self.size, self.row)
                j = 0
                while j < self.size - 1 and self.row[j] < INFINITY:
                    j += 1
                with gil:
                    raise FloatingPointError(self.members[i], self.members[j])
        return 0

    cdef Py_ssize_t split(self) except -1 nogil:
        """Grow a splinter from the remotest member. Return the size of the first part."""
        cdef Py_ssize_t member, j
        cdef double least
        for j in range(self.size):
            self.to_splinter[j] = 0
            self.losses[j] = -self.totals[j]
        member = self.find_least(self.losses)
        self.n_moved = 0
        while True:
            self.barred[member] = INFINITY
            self.n_moved += 1
            least = self.sweep_row(member, move_task)
            if not least < 0 or self.n_moved == self.size - 1:
                return self.partition()
            j = 0
            while self.leasts[j] != least:
                j += 1
            member = find_sum(self.losses, self.barred, j * self.width, least)
            if self.n_moved % 16 == 0:
                self.crew.checkpoint()

    cdef Py_ssize_t partition(self) noexcept nogil:
        """The first member's part goes first. Each part keeps its order, which settles ties."""
        cdef Py_ssize_t n_first = 0, n_second = 0, j
        cdef double total
        for j in range(self.size):
            total = self.to_splinter[j] if self.barred[j] else self.totals[j] - self.to_splinter[j]
            if self.barred[j] == self.barred[0]:
                self.members[n_first] = self.members[j]
                self.totals[n_first], self.reaches[n_first] = total, self.reaches[j]
                n_first += 1
            else:
                self.spare[n_second] = self.members[j]
                self.losses[n_second], self.row[n_second] = total, self.reaches[j]
                n_second += 1
        for j in range(n_second):
            self.members[n_first + j] = self.spare[j]
            self.totals[n_first + j], self.reaches[n_first + j] = self.losses[j], self.row[j]
        return n_first

    cdef Py_ssize_t find_least(self, const double* values) noexcept nogil:
        cdef double least = least_sum(values, self.barred, 0, self.size)
        return find_sum(values, self.barred, 0, least) if least < INFINITY else 0

    cdef double sweep_row(self, Py_ssize_t member, Task task) except? -1 nogil:
        """Give each block of a member's row to the task, and return the least of their results."""
        cdef double least = INFINITY, pair_cost = self.points.cost + PAIR_OVERHEAD
        cdef double share = min(<double>self.size / self.crew.size, GREATEST_TASK / pair_cost)
        cdef Py_ssize_t block
        if self.size * pair_cost < LEAST_SHARED:
            share = self.size
        self.top, self.bottom = member, member + 1
        self.width = (<Py_ssize_t>share // PANEL_STEP + 1) * PANEL_STEP
        self.run(task)
        for block in range(self.n_blocks):
            least = min(least, self.leasts[block])
        return least

    cdef int run(self, Task task) except -1 nogil:
        self.n_blocks = (self.size + self.width - 1) // self.width
        return self.crew.run(task, <void*>self, self.n_blocks)

    cdef int survey_columns(self, Py_ssize_t block, int worker) except -1 nogil:
        cdef Py_ssize_t start = block * self.width, count = min(self.width, self.size - start)
        cdef Py_ssize_t top = self.top, height, i, j
        cdef double* band = self.scratch + worker * BAND * min(<Py_ssize_t>WIDEST, self.points.n)
        cdef double* totals = self.totals + start
        cdef double* reaches = self.reaches + start
        cdef double distance
        while top < self.bottom:
            height = min(<Py_ssize_t>BAND, self.bottom - top)
            self.measure(top, height, start, count, band)
            for i in range(height):
                for j in range(count):
                    distance = band[i * count + j]
                    totals[j] += distance
                    reaches[j] = -distance if -distance < reaches[j] else reaches[j]
            top += height
        return 0

    cdef int reach_columns(self, Py_ssize_t block) except -1 nogil:
        cdef Py_ssize_t start = block * self.width, stop = min(start + self.width, self.size), j
        cdef double* row = self.row
        self.measure(self.top, 1, start, stop - start, row + start)
        for j in range(start, stop):
            row[j] = -row[j]
        self.leasts[block] = least_sum(row, self.barred, start, stop)
        return 0

    cdef int move_columns(self, Py_ssize_t block) except -1 nogil:
        cdef Py_ssize_t start = block * self.width, stop = min(start + self.width, self.size), j
        cdef double n_moved = self.n_moved, n_others = self.size - self.n_moved - 1
        cdef double* row = self.row
        cdef double* totals = self.totals
        cdef double* to_splinter = self.to_splinter
        cdef double* losses = self.losses
        self.measure(self.top, 1, start, stop - start, row + start)
        for j in range(start, stop):
            to_splinter[j] += row[j]
            losses[j] = to_splinter[j] * n_others - (totals[j] - to_splinter[j]) * n_moved
        self.leasts[block] = least_sum(losses, self.barred, start, stop)
        return 0

    cdef int measure(
        self, Py_ssize_t top, Py_ssize_t height, Py_ssize_t start, Py_ssize_t count, double* out
    ) except -1 nogil:
        """Fill `out` with a block of the cluster's distances. A member is 0 from itself."""
        cdef Py_ssize_t i, j
        if self.size > FEW_POINTS:
            self.panel.distances(
                self.points, self.members + top, height, start, start + count, out, count
            )
        else:
            for i in range(height):
                for j in range(count):
                    if top + i != j:
                        out[i * count + j] = self.points.between(
                            self.members[top + i], self.members[j]
                        )
        for i in range(max(top, start), min(top + height, start + count)):
            out[(i - top) * count + i - start] = 0
        return 0
