# build: vectorised
"""The live centroids in float32, and lower bounds on a few clusters' costs to all of them.

A cost is `filtered.unit` times the linkage distance, squared if the metric is euclidean.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport INT32_MAX, int32_t
from libc.string cimport memcpy

from _hiercluster.metrics.products cimport PANEL_WIDTH, dot_products, packed_point
from _hiercluster.scans cimport FLAGS, flags_up_to

cdef enum:
    LANES = 32
    TASK_PRODUCTS = 1 << 22
    NEVER_WORTH_THREADS = 1 << 20
    SURELY_WORTH_THREADS = 1 << 23

cdef float ROUNDED_DOWN = 1 - 2.0 ** -20


@cython.final
cdef class FilteredColumns:
    def __init__(
        self, ProductScreen screen, const Py_ssize_t[::1] clusters, Centroids centroids,
        Py_ssize_t n, bint weighs_by_size, bint adds_variance, Crew crew,
    ):
        """The screen's columns must be its points, in order. Point i is `clusters[i]`."""
        cdef Py_ssize_t count = clusters.shape[0], room = count + PANEL_WIDTH, j
        cdef Workspace workspace = Workspace()
        self.workspace, self.screen, self.filtered = workspace, screen, screen.filtered
        self.centroids, self.crew = centroids, crew
        self.weighs_by_size, self.adds_variance = weighs_by_size, adds_variance
        self.d, self.width, self.n_live = centroids.d, count, count
        self.panels = &screen.panels[0]
        self.located = <double*>workspace.empty(crew.size * (self.d + 8), sizeof(double))
        self.column_of = workspace.indices(n, -1)
        self.cluster_at = workspace.indices(room, -1)
        self.row_at = workspace.arange(count)
        self.norms = <float*>workspace.empty(room, sizeof(float))
        self.half_inverse_sizes = <float*>workspace.empty(room, sizeof(float))
        self.has_moved = <bint*>workspace.zeros(count, sizeof(bint))
        self.moved = workspace.indices(count, 0)
        self.batch_rows = <float*>workspace.empty(MAX_BATCH * self.d, sizeof(float))
        self.costs = <float*>workspace.empty(MAX_BATCH * (room + 16), sizeof(float))
        self.least_costs = <float*>workspace.empty(MAX_BATCH * room // PANEL_WIDTH, sizeof(float))
        for j in range(room):
            self.norms[j], self.half_inverse_sizes[j] = INFINITY, 1
        for j in range(count):
            self.cluster_at[j], self.column_of[clusters[j]] = clusters[j], j
            describe(self, j)

    cdef Py_ssize_t n_panels(self) noexcept nogil:
        return (self.width + PANEL_WIDTH - 1) // PANEL_WIDTH

    cdef bint holds(self, Py_ssize_t x) noexcept nogil:
        """Whether a live cluster has a column, as all do but twins that wait their turn."""
        return self.column_of[x] >= 0

    cdef float threshold(self, Py_ssize_t i) noexcept nogil:
        """A cost that about twenty of the batch's i-th row are below."""
        cdef float lanes[LANES]
        cdef const float* values = self.least_costs + i * self.n_panels()
        cdef Py_ssize_t count = self.n_panels(), group, j, k
        cdef float value, best = INFINITY
        cdef int rank
        if count < 2 * LANES:
            values, count = self.costs + i * self.stride, count * PANEL_WIDTH
        for j in range(LANES):
            lanes[j] = values[count - LANES + j] if j >= LANES - count % LANES else INFINITY
        for group in range(count // LANES):
            for j in range(LANES):
                value = values[group * LANES + j]
                lanes[j] = value if value < lanes[j] else lanes[j]
        for k in range(LANES):
            rank = 0
            for j in range(LANES):
                rank += lanes[j] < lanes[k]
            value = lanes[k] if rank >= LANES // 2 else INFINITY
            best = value if value < best else best
        return best

    cdef uint64_t flags_within(self, Py_ssize_t i, Py_ssize_t panel, float limit) noexcept nogil:
        cdef const float* costs = self.costs + i * self.stride + panel * PANEL_WIDTH
        return <uint64_t>flags_up_to(costs + FLAGS, limit) << FLAGS | flags_up_to(costs, limit)

    cdef Py_ssize_t likeliest(self) noexcept nogil:
        """The cluster with the least cost in the batch's first row, or -1."""
        cdef const int32_t* keys = <int32_t*>self.least_costs
        cdef int32_t n_panels = self.n_panels(), least = INT32_MAX, panel = n_panels - 1, j
        cdef int32_t place = PANEL_WIDTH - 1
        for j in range(n_panels):
            least = min(least, keys[j])
        for j in range(n_panels):
            panel = min(panel, j if keys[j] == least else n_panels)
        keys = <int32_t*>self.costs + panel * PANEL_WIDTH
        for j in range(PANEL_WIDTH):
            place = min(place, j if keys[j] == least else PANEL_WIDTH)
        return self.cluster_at[panel * PANEL_WIDTH + place]

    cdef void merge(self, Py_ssize_t x, Py_ssize_t y) noexcept nogil:
        """y's column is rewritten only if it is still live at the next batch."""
        cdef Py_ssize_t kept = self.column_of[y], freed = self.column_of[x]
        if self.has_moved[freed]:
            kept, freed = freed, kept
        self.cluster_at[kept], self.column_of[y] = y, kept
        self.cluster_at[freed], self.norms[freed] = -1, INFINITY
        self.n_live -= 1
        if not self.has_moved[kept]:
            self.has_moved[kept] = True
            self.moved[self.n_moved] = kept
            self.n_moved += 1

    cdef void rename(self, Py_ssize_t x, Py_ssize_t y) noexcept nogil:
        self.column_of[y] = self.column_of[x]
        self.cluster_at[self.column_of[y]] = y
        describe(self, self.column_of[y])

    cdef int bound_batch(self) except -1 nogil:
        """Fill a row of `costs` and of `least_costs` for each cluster in `batch`."""
        cdef Py_ssize_t d = self.d, i, n_tasks
        cdef double products
        products = <double>(self.batch_size + 5) * (d + 32) * self.n_live
        self.threads = self.crew.size
        if products < NEVER_WORTH_THREADS:
            self.threads = 1
        elif products < SURELY_WORTH_THREADS:
            self.threads = self.crew.threads_worth_using(products)
        catch_up(self)
        for i in range(self.batch_size):
            memcpy(
                self.batch_rows + i * d,
                &self.filtered.rows[self.row_at[self.column_of[self.batch[i]]], 0],
                d * sizeof(float),
            )
        self.stride = self.n_panels() * PANEL_WIDTH + 16
        # With a task per thread, each tends to find its own columns in its own cache.
        n_tasks = self.threads
        n_tasks *= 1 + <Py_ssize_t>(products / n_tasks / TASK_PRODUCTS / 8)
        self.panels_per_task = (self.n_panels() + n_tasks - 1) // n_tasks
        return self.crew.run(bound_task, <void*>self, n_tasks)


cdef inline void describe(FilteredColumns columns, Py_ssize_t j) noexcept nogil:
    cdef Py_ssize_t cluster = columns.cluster_at[j]
    cdef double scale = columns.filtered.scale
    columns.norms[j] = columns.filtered.lower_norms[columns.row_at[j]]
    columns.half_inverse_sizes[j] = 0.5 / columns.centroids.of[cluster].size
    if columns.adds_variance:
        columns.norms[j] += columns.centroids.of[cluster].variance * scale * scale * ROUNDED_DOWN


cdef int catch_up(FilteredColumns columns) except -1 nogil:
    cdef Py_ssize_t task
    if columns.threads > 1 and columns.n_moved * columns.d > 2048:
        columns.crew.run(rewrite_task, <void*>columns, (columns.n_moved + 1) // 2)
    else:
        for task in range((columns.n_moved + 1) // 2):
            rewrite_task(<void*>columns, task, 0)
    columns.n_moved = 0
    if columns.width > PANEL_WIDTH and 5 * columns.n_live < 4 * columns.width:
        squeeze(columns)
    return 0


cdef int rewrite_task(void* columns, Py_ssize_t task, int worker) except -1 nogil:
    cdef Py_ssize_t k
    for k in range(2 * task, min(2 * task + 2, (<FilteredColumns>columns).n_moved)):
        rewrite(<FilteredColumns>columns, (<FilteredColumns>columns).moved[k], worker)
    return 0


cdef void rewrite(FilteredColumns columns, Py_ssize_t j, int worker) noexcept nogil:
    cdef Py_ssize_t d = columns.d, k
    cdef double* located = columns.located + worker * (d + 8)
    cdef float* column = packed_point(columns.panels, j, d)
    cdef double scale = columns.filtered.scale
    columns.has_moved[j] = False
    if columns.cluster_at[j] < 0:
        return
    columns.centroids.locate(columns.cluster_at[j], &columns.filtered.centre[0], located)
    for k in range(d):
        located[k] *= scale
    columns.filtered.store(columns.row_at[j], located)
    for k in range(d):
        column[k * PANEL_WIDTH] = <float>located[k]
    describe(columns, j)


cdef int squeeze(FilteredColumns columns) except -1 nogil:
    """Remove the dead columns."""
    cdef Py_ssize_t width = 0, j, cluster
    for j in range(columns.width):
        cluster = columns.cluster_at[j]
        if cluster >= 0:
            columns.cluster_at[width], columns.column_of[cluster] = cluster, width
            columns.row_at[width] = columns.row_at[j]
            columns.norms[width] = columns.norms[j]
            columns.half_inverse_sizes[width] = columns.half_inverse_sizes[j]
            width += 1
    for j in range(width, columns.width):
        columns.cluster_at[j], columns.norms[j] = -1, INFINITY
    columns.width = width
    return columns.crew.run(pack_task, <void*>columns, (columns.n_panels() + 3) // 4)


cdef int pack_task(void* context, Py_ssize_t task, int worker) except -1 nogil:
    cdef Py_ssize_t start = task * 4 * PANEL_WIDTH
    (<FilteredColumns>context).filtered.pack(
        (<FilteredColumns>context).row_at + start,
        min(4 * PANEL_WIDTH, (<FilteredColumns>context).width - start),
        (<FilteredColumns>context).panels + start * (<FilteredColumns>context).d,
    )
    return 0


cdef int bound_task(void* columns, Py_ssize_t task, int worker) except -1 nogil:
    bound_panels(<FilteredColumns>columns, task * (<FilteredColumns>columns).panels_per_task)
    return 0


cdef void bound_panels(FilteredColumns columns, Py_ssize_t first) noexcept nogil:
    cdef Py_ssize_t n_panels = columns.n_panels(), d = columns.d, stride = columns.stride
    cdef Py_ssize_t stop = min(first + columns.panels_per_task, n_panels), count, i, own, panel
    cdef Py_ssize_t at_once = max(1, 32 // columns.batch_size)  # While the products are in L1.
    cdef float* costs
    while first < stop:
        count = min(at_once, stop - first)
        dot_products(
            columns.batch_rows, columns.batch_size, columns.panels + first * PANEL_WIDTH * d, count,
            d, columns.costs + first * PANEL_WIDTH, stride,
        )
        for i in range(columns.batch_size):
            own = columns.column_of[columns.batch[i]]
            for panel in range(first, first + count):
                costs = columns.costs + i * stride + panel * PANEL_WIDTH
                if own // PANEL_WIDTH == panel:
                    costs[own % PANEL_WIDTH] = -INFINITY
                columns.least_costs[i * n_panels + panel] = products_to_costs(
                    costs, columns.norms[own], columns.norms + panel * PANEL_WIDTH,
                    columns.half_inverse_sizes[own],
                    columns.half_inverse_sizes + panel * PANEL_WIDTH, columns.weighs_by_size,
                )
        first += count


cdef inline float products_to_costs(
    float* costs, float norm, const float* norms, float inverse, const float* inverses,
    bint weighs_by_size,
) noexcept nogil:
    """Return the least. No cost is negative, so their bits order as integers, which vectorise."""
    cdef Py_ssize_t j
    cdef float cost, shrink = ROUNDED_DOWN
    cdef int32_t least = 0x7F800000
    for j in range(PANEL_WIDTH):
        cost = (norm + norms[j] - (costs[j] + costs[j])) * shrink
        if weighs_by_size:
            cost /= inverse + inverses[j]
        costs[j] = cost if cost > 0 else 0
    for j in range(PANEL_WIDTH):
        least = min(least, (<int32_t*>costs)[j])
    return (<float*>&least)[0]
