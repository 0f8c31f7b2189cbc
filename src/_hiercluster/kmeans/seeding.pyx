# build: vectorised
"""Greedy k-means++: draw a few rows by their squared distance, and keep the one that helps most.

A row's `cost` is its weight times its squared distance to the nearest seed, in float32. That is
never fused or reordered, so the draws are the same on every instruction set.
"""

cimport cython
from libc.float cimport FLT_MAX
from libc.math cimport sqrt
from libc.string cimport memset

import numpy as np

from _hiercluster.buffers cimport Workspace
from _hiercluster.compiler cimport VECTOR_BYTES, prefetch
from _hiercluster.crew cimport Crew
from _hiercluster.kmeans.panels cimport pack_panel
from _hiercluster.kmeans.rows cimport (
    Rows,
    Table,
    add_row,
    anchor_at,
    from_product,
    squared_distance,
)
from _hiercluster.metrics.addresses cimport address_of
from _hiercluster.metrics.products cimport PANEL_WIDTH, packed_point
from _hiercluster.sums cimport sum_of

cdef enum:
    BLOCK = 4 * PANEL_WIDTH  # Costs are summed by block, so that a draw need not read them all.
    MOST_TRIALS = 32
    VALUES_PER_TASK = 1 << 14
    LANES = VECTOR_BYTES

# Below this share of the variance, float32 coordinates no longer tell rows apart.
cdef double RESOLUTION = 1e-9


cdef class Seeder:
    """Measures dense rows in float64. Distances are in units of the standard deviation."""

    cdef Table table
    cdef Workspace space
    cdef Crew crew
    cdef double scale, total_weight, least_cost
    cdef Py_ssize_t n_trials, n_drawn, n_blocks, task_blocks
    cdef Py_ssize_t drawn[MOST_TRIALS]
    cdef double* points
    cdef float* weights
    # Per trial, what the costs would be with it; the last holds those in force.
    cdef float* costs[MOST_TRIALS + 1]
    cdef double* block_costs[MOST_TRIALS + 1]

    def __init__(self, Rows rows, double variance, Py_ssize_t n_trials, Crew crew):
        cdef Py_ssize_t n = rows.table.n, trial, i
        self.table, self.crew, self.n_trials, self.space = rows.table, crew, n_trials, Workspace()
        self.scale = 1 / sqrt(variance) if variance > 0 else 1
        self.n_blocks = (n + BLOCK - 1) // BLOCK
        self.task_blocks = VALUES_PER_TASK // (BLOCK * (rows.row_length + 2)) + 1
        for trial in range(n_trials + 1):
            self.costs[trial] = <float*>self.space.zeros(self.n_blocks * BLOCK, sizeof(float))
            self.block_costs[trial] = <double*>self.space.empty(self.n_blocks, sizeof(double))
        self.weights = <float*>self.space.zeros(self.n_blocks * BLOCK, sizeof(float))
        cdef double heaviest = 1 if rows.weights is None else rows.weights.max()
        self.total_weight = n if rows.weights is None else rows.weights.sum() / heaviest
        for i in range(n):
            self.weights[i] = 1 if self.table.weights == NULL else self.table.weights[i] / heaviest
            self.costs[n_trials][i] = FLT_MAX
        self._prepare(rows)

    cdef int _prepare(self, Rows rows) except -1:
        self.points = <double*>self.space.empty(self.n_trials * self.table.d, sizeof(double))
        return 0

    cdef int _load(self) except -1 nogil:
        """Get ready to measure the drawn rows."""
        cdef Py_ssize_t trial
        for trial in range(self.n_drawn):
            anchor_at(&self.table, self.drawn[trial], self.points + trial * self.table.d)
        return 0

    cdef void _measure(self, Py_ssize_t block) noexcept nogil:
        """Write a block's squared distances to the drawn rows into the trials' costs."""
        cdef Table table = self.table
        cdef double unit = self.scale * self.scale
        cdef Py_ssize_t trial, i
        for i in range(block * BLOCK, min((block + 1) * BLOCK, table.n)):
            for trial in range(self.n_drawn):
                self.costs[trial][i] = unit * squared_distance(
                    &table, i, self.points + trial * table.d, 0
                )

    cdef void _try_blocks(self, Py_ssize_t task) noexcept nogil:
        cdef Py_ssize_t first = task * self.task_blocks, block, trial, i
        cdef const float* weights
        cdef const float* current
        cdef float* costs
        cdef float cost
        for block in range(first, min(first + self.task_blocks, self.n_blocks)):
            self._measure(block)
            weights = self.weights + block * BLOCK
            current = self.costs[self.n_trials] + block * BLOCK
            for trial in range(self.n_drawn):
                costs = self.costs[trial] + block * BLOCK
                for i in range(BLOCK):
                    cost = costs[i] * weights[i]
                    costs[i] = cost if cost < current[i] else current[i]
                self.block_costs[trial][block] = sum_of(costs, BLOCK)

    cdef Py_ssize_t _draw(self, double target) noexcept nogil:
        """The row at which the running sum of the costs passes `target`."""
        cdef const double* block_costs = self.block_costs[self.n_trials]
        cdef const float* costs = self.costs[self.n_trials]
        cdef Py_ssize_t block = 0, row = 0, i
        while block < self.n_blocks - 1 and target >= block_costs[block]:
            target -= block_costs[block]
            block += 1
        for i in range(block * BLOCK, min((block + 1) * BLOCK, self.table.n)):
            if costs[i] > 0:
                row = i
                target -= costs[i]
                if target < 0:
                    break
        return row

    cdef double _keep_best(self, Py_ssize_t* seed) except -1 nogil:
        """Try the drawn rows, keep the best and return the total cost with it."""
        cdef Py_ssize_t last = self.n_trials, best = 0, trial, block
        cdef double least = 0, total
        self._load()
        self.crew.run(try_blocks, <void*>self, (self.n_blocks - 1) // self.task_blocks + 1)
        for trial in range(self.n_drawn):
            total = 0
            for block in range(self.n_blocks):
                total += self.block_costs[trial][block]
            if trial == 0 or total < least:
                best, least = trial, total
        self.costs[best], self.costs[last] = self.costs[last], self.costs[best]
        self.block_costs[best], self.block_costs[last] = (
            self.block_costs[last], self.block_costs[best]
        )
        seed[0] = self.drawn[best]
        self.crew.checkpoint()
        return least

    def choose(self, Py_ssize_t first, const double[:, ::1] uniforms):
        """Return `first` and a seed per row of `uniforms`; fewer if no distinct row is left."""
        cdef Py_ssize_t k = uniforms.shape[0] + 1, count = 1, trial
        seeds = np.empty(k, np.intp)
        cdef Py_ssize_t* chosen = <Py_ssize_t*>address_of(seeds)
        cdef double total
        self.drawn[0], self.n_drawn = first, 1
        with nogil:
            total = self._keep_best(chosen)
            self.n_drawn = self.n_trials
            while count < k and total > self.least_cost:
                for trial in range(self.n_trials):
                    self.drawn[trial] = self._draw(uniforms[count - 1, trial] * total)
                total = self._keep_best(chosen + count)
                count += 1
        return seeds[:count]


cdef int try_blocks(void* seeder, Py_ssize_t task, int worker) except -1 nogil:
    (<Seeder>seeder)._try_blocks(task)
    return 0


cdef inline void panel_distances(
    const float* panel, const float* point, Py_ssize_t d, float* out, const float* upcoming
) noexcept nogil:
    """Meanwhile fetch a quarter of the next panel, so that memory is never left idle."""
    cdef float sums[LANES]
    cdef float gap
    cdef Py_ssize_t strip, c, i
    for strip in range(PANEL_WIDTH // LANES):
        for i in range(LANES):
            sums[i] = 0
        for c in range(d):
            prefetch(upcoming + c * (PANEL_WIDTH // 4))
            for i in range(LANES):
                gap = panel[c * PANEL_WIDTH + strip * LANES + i] - point[c]
                sums[i] += gap * gap
        for i in range(LANES):
            out[strip * LANES + i] = sums[i]


@cython.final
cdef class PanelSeeder(Seeder):
    """Measures on a float32 copy of dense rows. It stops early if that proves too coarse."""

    cdef const double* mean
    cdef float* panels
    cdef float* narrow

    def __init__(self, Rows rows, mean, double variance, Py_ssize_t n_trials, Crew crew):
        self.mean = <const double*>address_of(mean)
        Seeder.__init__(self, rows, variance, n_trials, crew)

    cdef int _prepare(self, Rows rows) except -1:
        cdef Py_ssize_t d = self.table.d
        self.least_cost = RESOLUTION * self.total_weight
        self.narrow = <float*>self.space.empty(self.n_trials * d, sizeof(float))
        self.panels = <float*>self.space.empty(
            (self.table.n // PANEL_WIDTH + 2) * PANEL_WIDTH * d, sizeof(float)
        )
        with nogil:
            self.crew.run(pack_block, <void*>self, self.n_blocks)
        return 0

    cdef int _load(self) except -1 nogil:
        cdef Py_ssize_t d = self.table.d, trial, c
        cdef const float* point
        for trial in range(self.n_drawn):
            point = packed_point(self.panels, self.drawn[trial], d)
            for c in range(d):
                self.narrow[trial * d + c] = point[c * PANEL_WIDTH]
        return 0

    cdef void _measure(self, Py_ssize_t block) noexcept nogil:
        cdef Py_ssize_t d = self.table.d, first = block * BLOCK, trial
        cdef const float* panel
        while first < min((block + 1) * BLOCK, self.table.n):
            panel = self.panels + first * d
            for trial in range(self.n_drawn):
                panel_distances(
                    panel, self.narrow + trial * d, d, self.costs[trial] + first,
                    panel + d * (PANEL_WIDTH + min(trial, 3) * PANEL_WIDTH // 4),
                )
            first += PANEL_WIDTH


cdef int pack_block(void* seeder, Py_ssize_t block, int worker) except -1 nogil:
    cdef const Table* table = &(<PanelSeeder>seeder).table
    cdef Py_ssize_t indices[PANEL_WIDTH]
    cdef Py_ssize_t first = block * BLOCK, i
    while first < min((block + 1) * BLOCK, table.n):
        for i in range(PANEL_WIDTH):
            indices[i] = first + i
        pack_panel(
            table, indices, min(table.n - first, PANEL_WIDTH), (<PanelSeeder>seeder).mean,
            (<PanelSeeder>seeder).scale, (<PanelSeeder>seeder).panels + first * table.d,
        )
        first += PANEL_WIDTH
    return 0


@cython.final
cdef class SparseSeeder(Seeder):
    """Finds a drawn row's products through its columns, and so visits only rows that share one."""

    cdef Rows by_column
    cdef double* products  # Per trial, with every row.

    cdef int _prepare(self, Rows rows) except -1:
        self.by_column = Rows(rows.data.T.tocsr())
        self.products = <double*>self.space.empty(self.n_trials * self.table.n, sizeof(double))
        return 0

    cdef int _load(self) except -1 nogil:
        return self.crew.run(multiply_drawn_row, <void*>self, self.n_drawn)

    cdef void _measure(self, Py_ssize_t block) noexcept nogil:
        cdef Py_ssize_t n = self.table.n, trial, i
        cdef const double* squared_norms = self.table.squared_norms
        cdef const double* products
        cdef double unit = self.scale * self.scale, own
        cdef float* costs
        for trial in range(self.n_drawn):
            products, costs = self.products + trial * n, self.costs[trial]
            own = squared_norms[self.drawn[trial]]
            for i in range(block * BLOCK, min((block + 1) * BLOCK, n)):
                costs[i] = unit * from_product(squared_norms[i] + own, products[i])


cdef int multiply_drawn_row(void* seeder, Py_ssize_t trial, int worker) except -1 nogil:
    cdef Table table = (<SparseSeeder>seeder).table
    cdef Table by_column = (<SparseSeeder>seeder).by_column.table
    cdef double* products = (<SparseSeeder>seeder).products + trial * table.n
    cdef Py_ssize_t row = (<SparseSeeder>seeder).drawn[trial], place
    memset(products, 0, table.n * sizeof(double))
    for place in range(table.starts[row], table.starts[row + 1]):
        add_row(
            &by_column, table.columns[place], (<const double*>table.values)[place], NULL, products
        )
    return 0
