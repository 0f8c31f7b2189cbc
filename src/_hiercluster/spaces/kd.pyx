# build: vectorised
"""The space of centroids in a k-d tree, for data of low (intrinsic) dimension.

A search compares costs: the squared gap between two centroids, raised by their bulks as the
method's distance is. The tree is built again when half its clusters are gone.
"""

cimport cython
from libc.float cimport DBL_EPSILON, DBL_MAX
from libc.math cimport INFINITY, fabs, sqrt
from libc.stdint cimport uint32_t
from libc.stdlib cimport qsort

from _hiercluster.compiler cimport lowest_bit, prefetch
from _hiercluster.crew cimport Crew
from _hiercluster.linkage.formulas cimport Method
from _hiercluster.linkage.space cimport Neighbor, Space
from _hiercluster.metrics.points cimport Points
from _hiercluster.neighbors.kdtree cimport MAX_DEPTH
from _hiercluster.scans cimport flags_up_to
from _hiercluster.spaces.centroid_tree cimport (
    LEAF,
    CentroidTree,
    cell_of,
    least_in_leaf,
    squared_gap_to_box,
)
from _hiercluster.spaces.centroids cimport Centroid
from _hiercluster.spaces.geometric cimport (
    FARTHEST,
    GAP,
    MEAN,
    MEAN_SQUARE,
    WEIGHED_GAP,
    Contender,
    GeometricSpace,
    Query,
)

import numpy as np

cdef enum:
    SEEKS_PER_TASK = 256
    MAX_AXES = 64

cdef struct Prospect:
    double cost
    Py_ssize_t slot

cdef struct Seeking:
    void* space
    const Py_ssize_t* clusters
    Py_ssize_t count
    Neighbor* found

cdef struct Search:
    double position[MAX_AXES]
    double bulk
    double blur  # How much the rounding of positions may change the root of a cost.
    double limit  # The cost beyond which a cluster cannot be the nearest.
    Py_ssize_t x, own_slot, n_prospects
    Prospect* prospects


@cython.final
cdef class KDSpace(GeometricSpace):
    cdef CentroidTree tree
    cdef Py_ssize_t d
    cdef double worst_rounding
    cdef Prospect** prospects
    cdef const double[:, ::1] fence

    def __init__(
        self, X, str metric, Method method, Points points, Crew crew, earlier_merges=None,
        const double[:, ::1] fence=None,
    ):
        """`fence` is the two corners of a box, outside which there are points that X lacks."""
        cdef Py_ssize_t count = 0, x, worker
        if X.shape[1] > MAX_AXES:
            raise ValueError(f"A k-d tree takes at most {MAX_AXES} axes.")
        self.set_up(X, metric, method, points, crew, earlier_merges)
        self.fence = fence
        self.d = X.shape[1]
        self.tree = CentroidTree()
        self.tree.slot_of = <int*>self.workspace.empty(self.n, sizeof(int))
        self.prospects = <Prospect**>self.workspace.empty(crew.size, sizeof(Prospect*))
        for worker in range(crew.size):
            self.prospects[worker] = <Prospect*>self.workspace.empty(self.n + 1, sizeof(Prospect))
        cdef int[::1] clusters = np.empty(self.n, np.intc)
        for x in range(self.n):
            clusters[count] = x
            count += self.is_indexed(x)
        self.build(clusters[:count])

    cdef int build(self, const int[::1] clusters) except -1:
        cdef Py_ssize_t i
        cdef double[:, ::1] positions = np.empty((clusters.shape[0], self.d))
        cdef double[::1] bulks = np.empty(clusters.shape[0])
        with nogil:
            for i in range(clusters.shape[0]):
                self.locate(clusters[i], &positions[i, 0])
                bulks[i] = self.bulk_of(clusters[i])
        return self.tree.build(clusters, positions, bulks, self.crew)

    cdef int rebuild(self) except -1:
        return self.build(self.tree.clusters())

    cdef inline void locate(self, Py_ssize_t x, double* position) noexcept nogil:
        self.worst_rounding = max(self.worst_rounding, self.centroids.locate(x, NULL, position))

    cdef inline double bulk_of(self, Py_ssize_t x) noexcept nogil:
        """The cost of a pair is q / -(a + b) under Ward, and otherwise q + a + b."""
        if self.form == WEIGHED_GAP:
            return -0.5 / self.centroids.of[x].size
        if self.form == MEAN_SQUARE or self.form == FARTHEST:
            return self.centroids.of[x].variance
        return 0

    cdef int rename(self, Py_ssize_t x, Py_ssize_t y) except -1 nogil:
        self.tree.rename(x, y, self.bulk_of(y))
        return 0

    cdef int reindex(self, Py_ssize_t x, Py_ssize_t y, double nx, double height) except -1 nogil:
        cdef double position[MAX_AXES]
        self.locate(y, position)
        self.tree.merge(x, y, position, self.bulk_of(y))
        if 2 * self.tree.n_clusters <= self.tree.n_built and self.tree.n_leaves > 1:
            with gil:
                self.rebuild()
        return 0

    cdef int seek_all(
        self, const Py_ssize_t* clusters, Py_ssize_t count, Neighbor* found
    ) except -1 nogil:
        cdef Seeking seeking = Seeking(<void*>self, clusters, count, found)
        if count * self.d < 8 * SEEKS_PER_TASK:
            return Space.seek_all(self, clusters, count, found)
        return self.crew.run(seek_task, &seeking, (count + SEEKS_PER_TASK - 1) // SEEKS_PER_TASK)

    cdef int search(self, Query* query, int worker) except -1 nogil:
        cdef Search search
        cdef Py_ssize_t k, count = 0
        cdef double norm = 0
        search.x, search.own_slot = query.x, self.tree.slot_of[query.x]
        search.limit, search.n_prospects, search.prospects = INFINITY, 0, self.prospects[worker]
        cdef const double* cell = cell_of(self.tree, search.own_slot)
        for k in range(self.d):
            search.position[k] = cell[k * LEAF]
            norm += fabs(cell[k * LEAF])
        search.bulk = cell[self.d * LEAF]
        search.blur = 2 * min(self.worst_rounding, DBL_EPSILON * norm)
        if self.form == WEIGHED_GAP:
            search.blur *= 1 + self.centroids.of[query.x].size

        if self.d == 2:
            walk(self, &search, 2)
        elif self.d == 3:
            walk(self, &search, 3)
        else:
            walk(self, &search, self.d)

        cdef Prospect* prospects = search.prospects
        for k in range(search.n_prospects):
            prospects[count] = prospects[k]
            count += prospects[k].cost <= search.limit
        if count == 1 and (self.form != GAP or self.is_sharp(&search, prospects[0].cost)):
            query.contenders[0] = Contender(
                self.tree.cluster_at[prospects[0].slot], sqrt(prospects[0].cost), 0
            )
            query.n_contenders, count = 1, 0
        if self.form == MEAN or self.form == FARTHEST:
            sort_by_cost(prospects, count)
        for k in range(count):
            if prospects[k].cost <= search.limit:
                self.weigh(query, self.tree.cluster_at[prospects[k].slot])
                search.limit = min(search.limit, self.limit_for(&search, query.reach))
        if self.fence is not None and self.reaches_fence(&search):
            query.contenders[0], query.n_contenders = Contender(query.x, 0, 0), 1
        return 0

    cdef inline bint is_sharp(self, Search* search, double cost) noexcept nogil:
        """Whether the tree's own distance is good enough to order the heap."""
        return self.is_order_free and search.blur * search.blur < 1e-24 * cost

    cdef inline bint reaches_fence(self, Search* search) noexcept nogil:
        cdef bint weighs = self.form == WEIGHED_GAP
        cdef double gap = INFINITY
        cdef Py_ssize_t k
        for k in range(self.d):
            gap = min(gap, search.position[k] - self.fence[0, k])
            gap = min(gap, self.fence[1, k] - search.position[k])
        return is_within(search, max(gap, 0) ** 2, -0.5 if weighs else 0, weighs)

    cdef void expect(self, Py_ssize_t x, bint is_imminent) noexcept nogil:
        cdef Py_ssize_t d = self.d
        cdef Centroid* centroid = &self.centroids.of[x]
        if not is_imminent:
            prefetch(centroid)
            prefetch(&self.tree.slot_of[x])
            prefetch(&self.node[x])
            prefetch(&self.successor[x])
            prefetch(&self.partner[x])
            return
        if self.node[x] < 0:
            return
        prefetch(self.centroids.doubles + centroid.anchor * d)
        prefetch(self.centroids.offsets + centroid.offset * d)
        prefetch(self.forest.merges + max(self.node[x] - self.n, 0))
        self.tree.fetch_surroundings(x)

    cdef inline double limit_for(self, Search* search, double reach) noexcept nogil:
        cdef double root = (sqrt(reach / self.unit) if self.form == MEAN_SQUARE else reach)
        return (root + search.blur) * (root + search.blur)

    cdef inline double ceiling_for(
        self, Search* search, double cost, Py_ssize_t slot
    ) noexcept nogil:
        """The most that the distance to the cluster in this slot can be."""
        cdef Centroid* centroids = self.centroids.of
        cdef Py_ssize_t y = self.tree.cluster_at[slot]
        if self.form == FARTHEST:
            return sqrt(self.farthest.squared_bound(self.node[search.x], self.node[y]))
        if self.form == MEAN:
            cost += centroids[search.x].variance + centroids[y].variance
        cdef double root = sqrt(cost) + search.blur
        return self.unit * root * root if self.form == MEAN_SQUARE else root


cdef int seek_task(void* context, Py_ssize_t task, int worker) except -1 nogil:
    cdef Seeking* seeking = <Seeking*>context
    cdef Py_ssize_t i, x
    for i in range(task * SEEKS_PER_TASK, min((task + 1) * SEEKS_PER_TASK, seeking.count)):
        x = seeking.clusters[i]
        (<KDSpace>seeking.space).seek_on(x, &seeking.found[x], worker)
    return 0


cdef inline void walk(KDSpace space, Search* search, Py_ssize_t d) noexcept nogil:
    """Scan the query's own leaf, then the sibling of each of its ancestors that is within reach."""
    cdef Py_ssize_t stack[MAX_DEPTH]
    cdef double gaps[MAX_DEPTH]
    cdef Py_ssize_t n_leaves = space.tree.n_leaves, stride = 2 * d + 1, depth, node, near
    cdef Py_ssize_t ancestor = n_leaves + <size_t>search.own_slot // LEAF
    cdef const double* nodes = space.tree.nodes
    cdef bint weighs = space.form == WEIGHED_GAP
    cdef double left, right
    scan_leaf(space, search, ancestor - n_leaves, d)
    while ancestor > 1:
        node = ancestor ^ 1
        ancestor >>= 1
        left = squared_gap_to_box(search.position, nodes + node * stride, d)
        if not is_within(search, left, nodes[node * stride + 2 * d], weighs):
            continue
        stack[0], gaps[0], depth = node, left, 1
        while depth:
            depth -= 1
            node = stack[depth]
            if not is_within(search, gaps[depth], nodes[node * stride + 2 * d], weighs):
                continue
            if node >= n_leaves:
                scan_leaf(space, search, node - n_leaves, d)
                continue
            left = squared_gap_to_box(search.position, nodes + 2 * node * stride, d)
            right = squared_gap_to_box(search.position, nodes + (2 * node + 1) * stride, d)
            near = 2 * node + (right < left)
            stack[depth], gaps[depth] = near ^ 1, max(left, right)
            depth += is_within(search, gaps[depth], nodes[(near ^ 1) * stride + 2 * d], weighs)
            stack[depth], gaps[depth] = near, min(left, right)
            depth += 1


cdef inline bint is_within(Search* search, double gap, double bulk, bint weighs) noexcept nogil:
    """False for an infinite bulk, which marks an empty node, even under an infinite limit."""
    if weighs:
        return gap <= -search.limit * (search.bulk + bulk)
    return gap + search.bulk <= search.limit - bulk


cdef inline void scan_leaf(
    KDSpace space, Search* search, Py_ssize_t leaf, Py_ssize_t d
) noexcept nogil:
    cdef double costs[LEAF]
    cdef const double* cells = space.tree.leaves + leaf * (d + 1) * LEAF
    cdef const double* bulks = cells + d * LEAF
    cdef Py_ssize_t own = search.own_slot - leaf * LEAF, j, k
    cdef double gap, cost, bulk = search.bulk
    for j in range(LEAF):
        gap = search.position[0] - cells[j]
        costs[j] = gap * gap
    for k in range(1, d):
        for j in range(LEAF):
            gap = search.position[k] - cells[k * LEAF + j]
            costs[j] += gap * gap
    if space.form == WEIGHED_GAP:
        for j in range(LEAF):
            cost = costs[j] / -(bulk + bulks[j])
            costs[j] = cost if (bulks[j] < 0) & (j != own) else INFINITY
    else:
        for j in range(LEAF):
            cost = costs[j] + (bulk + bulks[j])
            costs[j] = cost if j != own else INFINITY
    cdef double least = least_in_leaf(costs)
    if not least <= min(search.limit, DBL_MAX):  # NaN too, if the input was overwritten.
        return

    cdef uint32_t flags = flags_up_to(&costs[0], least)
    cdef double ceiling = space.ceiling_for(search, least, leaf * LEAF + lowest_bit(flags))
    ceiling = space.widened(search.x, space.widened(search.x, ceiling))
    search.limit = min(search.limit, space.limit_for(search, ceiling))
    flags = flags_up_to(&costs[0], <double>min(search.limit, DBL_MAX))
    while flags:
        j = lowest_bit(flags)
        search.prospects[search.n_prospects] = Prospect(costs[j], leaf * LEAF + j)
        search.n_prospects += 1
        flags &= flags - 1


cdef int by_cost(const void* a, const void* b) noexcept nogil:
    cdef const Prospect* first = <Prospect*>a
    cdef const Prospect* second = <Prospect*>b
    if first.cost == second.cost:
        return -1 if first.slot < second.slot else 1
    return -1 if first.cost < second.cost else 1


cdef inline void sort_by_cost(Prospect* prospects, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef Prospect moved
    if count > 32:
        qsort(prospects, count, sizeof(Prospect), by_cost)
        return
    for i in range(1, count):
        moved, j = prospects[i], i
        while j and moved.cost < prospects[j - 1].cost:
            prospects[j] = prospects[j - 1]
            j -= 1
        prospects[j] = moved
