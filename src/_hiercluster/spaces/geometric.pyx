"""Spaces that keep a centroid per cluster and no distances. An index proposes; this file decides.

Our distances differ from SciPy's in their last bits. Each comes with a bound on that noise, and
contenders whose intervals overlap are replayed in SciPy's own arithmetic.

Equal points (twins) share one place in the index. The chain merges them in index order whenever it
comes to them, so a place holds the cluster of those merged so far, whose `partner` is the next.
"""

from libc.float cimport DBL_EPSILON
from libc.math cimport INFINITY, sqrt

from _hiercluster.linkage.forest cimport merge_of, size_of
from _hiercluster.linkage.formulas cimport COMPLETE, WARD, is_reducible, share_of_x
from _hiercluster.spaces.centroids cimport Centroid

import numpy as np

from _hiercluster.linkage.space import TooManyTies
from _hiercluster.neighbors.duplicates import first_equal_rows

cdef enum:
    FEW_AXES = 32

cdef double HEAP_TIE_MARGIN = 1e-8  # Well above SciPy's noise at the sizes where ties must match.


cdef class GeometricSpace(Space):
    cdef int set_up(
        self, X, str metric, Method method, Points points, Crew crew, earlier_merges
    ) except -1:
        """X must be float64 for the forms MEAN and FARTHEST.

        Without `points`, ties fall in any valid order. The space may then start from the pairs and
        heights in `earlier_merges`, which have dealt with twins.
        """
        cdef Py_ssize_t n = X.shape[0], d = X.shape[1], worker
        self.start(n, method, crew)
        self.points, self.is_order_free = points, points is None
        self.centroids = Centroids(X, metric)
        self.form = form_of(method, metric)
        self.unit = 1 if self.centroids.scales == NULL else 0.5
        self.relative_noise = DBL_EPSILON * (d + 8)
        self.absolute_noise = 0 if self.centroids.scales == NULL else 4 * self.relative_noise
        self.queries = <Query*>self.workspace.empty(2 * crew.size, sizeof(Query))
        for worker in range(crew.size):
            self.queries[2 * worker].contenders = <Contender*>self.workspace.empty(
                n, sizeof(Contender)
            )
        pair_twins(self, first_equal_rows(X) if earlier_merges is None else np.arange(n))

        if self.form == MEAN:
            self.mean = MeanDistance()
            self.mean.start(method, &self.forest, self.first_twin, crew)
            self.mean.prepare(self.centroids.doubles, d)
        if self.form == FARTHEST:
            self.farthest = Farthest()
            self.farthest.start(&self.forest, self.centroids.doubles, d)
        elif points is not None and not is_reducible(method):
            self.tie_margin = self.relative_noise = HEAP_TIE_MARGIN
            if has_twins(self):
                raise TooManyTies
        elif points is not None:
            self.replay = Replay()
            self.replay.start(method, &self.forest, self.first_twin, crew)
            is_plain = metric == "euclidean" and d <= FEW_AXES
            self.replay.prepare(points, self.centroids.doubles if is_plain else NULL, d)
            # About half the time that cached rows would take, in nanoseconds.
            self.tie_allowance = 0.5 * n * n * (1.5 + 0.02 * points.cost) + 1e6
        if earlier_merges is not None:
            adopt(self, earlier_merges[0], earlier_merges[1])
        elif points is None:
            with nogil:
                merge_all_twins(self)
        return 0

    cdef bint is_indexed(self, Py_ssize_t x) noexcept nogil:
        """Before the algorithm starts: whether x is live, and not a twin that waits its turn."""
        return self.node[x] >= 0 and (self.points is None or self.first_twin[x] == x)

    cdef double widened(self, Py_ssize_t x, double ceiling) noexcept nogil:
        """A bound on `noise_of`, for any cluster at this distance from x, added to it."""
        cdef double share = self.relative_noise + 16 * DBL_EPSILON * self.n
        if self.replay is not None and self.form == WEIGHED_GAP:
            # No cluster's variance exceeds half the square of its distance to another.
            share *= 1 + 2 * self.centroids.of[x].size
        return ceiling * (1 + 2 * share) + 2 * self.absolute_noise

    cdef double estimate(self, Py_ssize_t x, Py_ssize_t y, double enough) except? -1 nogil:
        """Our own distance between two clusters; or anything above `enough`, if it is."""
        if self.form == MEAN:
            return self.mean.distance(self.node[x], self.node[y])
        if self.form == FARTHEST:
            return self.farthest.distance(self.node[x], self.node[y], enough)
        cdef Centroid* a = &self.centroids.of[x]
        cdef Centroid* b = &self.centroids.of[y]
        cdef double gap = self.centroids.squared_gap(x, y)
        if self.form == MEAN_SQUARE:
            return self.unit * (gap + (a.variance + b.variance))
        if self.form == WEIGHED_GAP:
            gap *= 2 * (a.size * b.size) / (a.size + b.size)
        return sqrt(gap)

    cdef double weigh(self, Query* query, Py_ssize_t y) except? -1 nogil:
        """Consider y, once per query, as the nearest. Return its distance."""
        cdef double distance = self.estimate(query.x, y, query.reach)
        if distance > query.reach:
            return distance
        cdef double noise = noise_of(self, query.x, y, distance)
        query.contenders[query.n_contenders] = Contender(y, distance, noise)
        query.n_contenders += 1
        if distance + noise < query.ceiling:
            query.ceiling = distance + noise
            query.reach = self.widened(query.x, query.ceiling)
        return distance

    cdef Query* ask(self, Py_ssize_t x, int worker) except NULL nogil:
        cdef Query* query = &self.queries[2 * worker]  # Apart, not to share a cache line.
        query.x, query.ceiling, query.reach, query.n_contenders = x, INFINITY, INFINITY, 0
        self.search(query, worker)
        return query

    cdef int search(self, Query* query, int worker) except -1 nogil:
        """`weigh` every cluster within reach.

        A cluster that has no rival may be listed unweighed. Only the heap reads its distance.
        """
        raise NotImplementedError

    cdef int reindex(self, Py_ssize_t x, Py_ssize_t y, double nx, double height) except -1 nogil:
        """x, of size nx, has been merged into y."""
        raise NotImplementedError

    cdef int rename(self, Py_ssize_t x, Py_ssize_t y) except -1 nogil:
        """x's place now holds y, at the same position and perhaps larger."""
        raise NotImplementedError

    cdef Py_ssize_t nearest(self, Py_ssize_t x, Py_ssize_t previous) except -1 nogil:
        if self.partner[x] >= 0:
            if self.absolute_noise and self.first_twin[x] == x:
                require_twins_apart(self, x)
            return self.partner[x]
        cdef Query* query = self.ask(x, 0)
        if query.n_contenders == 1:
            return query.contenders[0].cluster
        return decide(self, query, previous)

    cdef int seek(self, Py_ssize_t x, Neighbor* found) except -1 nogil:
        """A cluster answers for all that were live when it last sought."""
        return self.seek_on(x, found, 0)

    cdef int seek_on(self, Py_ssize_t x, Neighbor* found, int worker) except -1 nogil:
        cdef Query* query = self.ask(x, worker)
        cdef Py_ssize_t k, n_close = 0
        found[0] = Neighbor(-1, INFINITY)
        for k in range(query.n_contenders):
            prefer(found, query.contenders[k].cluster, query.contenders[k].distance, -2)
        if found.cluster < 0:
            refuse_changed_input(self, x)
        if self.tie_margin:
            for k in range(query.n_contenders):
                if query.contenders[k].distance <= query.reach:
                    n_close += 1
            if n_close > 1:
                with gil:
                    raise TooManyTies
        return 0

    cdef double distance(self, Py_ssize_t x, Py_ssize_t y) except? -1 nogil:
        return self.estimate(x, y, INFINITY)

    cdef int merge(self, Py_ssize_t x, Py_ssize_t y) except -1 nogil:
        if self.partner[x] == y:
            merge_twins(self, x, y)
            return self.rename(x, y)
        cdef double nx = self.centroids.of[x].size, height, noise = 0
        if self.replay is not None and self.node[x] == x and self.node[y] == y:
            height = self.points.between(x, y)
        else:
            height = self.estimate(x, y, INFINITY)
            noise = noise_of(self, x, y, height)
        join(self, x, y, height, noise)
        return self.reindex(x, y, nx, height)

    cdef int finish(self) except -1:
        if self.replay is not None:
            self.replay.settle_close_heights()
        return 0


cdef Form form_of(Method method, str metric) noexcept:
    if not is_reducible(method):
        return GAP
    if method == WARD:
        return WEIGHED_GAP
    if method == COMPLETE:
        return FARTHEST
    return MEAN if metric == "euclidean" else MEAN_SQUARE


cdef inline double height_of(GeometricSpace space, Py_ssize_t x) noexcept nogil:
    return 0 if space.node[x] == x else merge_of(&space.forest, space.node[x]).height


cdef inline int join(
    GeometricSpace space, Py_ssize_t x, Py_ssize_t y, double height, double noise
) except -1 nogil:
    cdef Centroid* of = space.centroids.of
    if space.replay is None and is_reducible(space.method):
        # Rounding must not sort a merge before those that made its parts.
        height = max(height, height_of(space, x), height_of(space, y))
    space.centroids.merge(x, y, share_of_x(space.method, of[x].size, of[y].size))
    return add_node(space, x, y, height, noise)


cdef int adopt(
    GeometricSpace space, const Py_ssize_t[:, ::1] pairs, const double[::1] heights
) except -1:
    cdef Py_ssize_t k
    with nogil:
        for k in range(pairs.shape[0]):
            join(space, pairs[k, 0], pairs[k, 1], heights[k], 0)
    return 0


cdef inline int add_node(
    GeometricSpace space, Py_ssize_t x, Py_ssize_t y, double height, double noise
) except -1 nogil:
    space.record(x, y, height)
    if space.replay is not None:
        space.replay.add_node(space.node[y], False)
        space.replay.noise[space.forest.n_merges - 1] = noise
    if space.form == MEAN:
        space.mean.add_node(space.node[y], height == 0)
    if space.form == FARTHEST:
        space.farthest.add_node(space.node[y])
    return 0


# Deciding

cdef inline double noise_of(
    GeometricSpace space, Py_ssize_t x, Py_ssize_t y, double distance
) noexcept nogil:
    """How far SciPy's distance may be from ours. Each merge in either cluster adds some."""
    if space.replay is None:
        return 0
    cdef double nx = size_of(&space.forest, space.node[x])
    cdef double ny = size_of(&space.forest, space.node[y])
    cdef double share = space.relative_noise + 16 * DBL_EPSILON * (nx + ny), spread
    if space.form != WEIGHED_GAP:
        return share * distance + space.absolute_noise
    # Ward's update subtracts, so its errors are relative to the clusters' spread as well.
    spread = space.centroids.of[x].variance + space.centroids.of[y].variance
    spread *= share * 2 * nx * ny / (nx + ny)
    return share * distance + (spread / distance if distance * distance > spread else sqrt(spread))


cdef Py_ssize_t decide(GeometricSpace space, Query* query, Py_ssize_t previous) except -1 nogil:
    cdef Contender* contenders = query.contenders
    cdef Py_ssize_t count = 0, k, y, twin
    cdef Neighbor best = Neighbor(-1, INFINITY)
    for k in range(query.n_contenders):
        contenders[count] = contenders[k]
        count += contenders[k].distance - contenders[k].noise <= query.ceiling
    if count == 1:
        return contenders[0].cluster
    for k in range(count):
        y = contenders[k].cluster
        if space.replay is None:
            prefer(&best, y, contenders[k].distance, previous)
            continue
        twin = space.partner[y]
        if twin >= 0 and space.node[y] != y:
            prefer(&best, twin, space.replay.exact(space.node[query.x], twin), previous)
            if space.form == WEIGHED_GAP:  # Several twins are farther than one.
                continue
        prefer(&best, y, space.replay.exact(space.node[query.x], space.node[y]), previous)
    if space.replay is not None:
        charge_for_ties(space, count)
    return best.cluster if best.cluster >= 0 else refuse_changed_input(space, query.x)


cdef inline void prefer(
    Neighbor* best, Py_ssize_t y, double distance, Py_ssize_t previous
) noexcept nogil:
    cdef bint wins_a_tie = best.cluster != previous and (y == previous or y < best.cluster)
    if distance < best.distance or (distance == best.distance and wins_a_tie):
        best[0] = Neighbor(y, distance)


cdef int charge_for_ties(GeometricSpace space, Py_ssize_t n_contenders) except -1 nogil:
    """Give up once ties have cost more than their share of the allowance."""
    cdef double cost = space.points.cost
    space.tie_work += n_contenders * (60 + 0.3 * cost)
    cdef double replay_work = 0 if space.replay.X != NULL else space.replay.pairs_done * 0.3 * cost
    cdef double share_done = space.forest.n_merges / <double>space.n
    if space.tie_work + replay_work > space.tie_allowance * (0.1 + share_done):
        with gil:
            raise TooManyTies
    return 0


cdef Py_ssize_t refuse_changed_input(GeometricSpace space, Py_ssize_t x) except -1 nogil:
    with gil:
        raise RuntimeError("The observations changed while they were being clustered.")


# Twins

cdef int pair_twins(GeometricSpace space, const Py_ssize_t[::1] first) except -1:
    cdef Py_ssize_t n = space.n, x
    space.first_twin = space.workspace.indices(n, 0)
    space.next_twin = <int*>space.workspace.empty(n, sizeof(int))
    space.partner = <int*>space.workspace.empty(n, sizeof(int))
    for x in range(n):
        space.first_twin[x] = first[x]
        space.next_twin[x] = space.partner[x] = -1
    for x in range(n - 1, 0, -1):
        if first[x] != x:
            space.next_twin[x] = space.next_twin[first[x]]
            space.next_twin[first[x]] = x
    for x in range(n):
        if first[x] == x and space.next_twin[x] >= 0:
            space.partner[x], space.partner[space.next_twin[x]] = space.next_twin[x], x
    return 0


cdef bint has_twins(GeometricSpace space) noexcept nogil:
    cdef Py_ssize_t x
    for x in range(space.n):
        if space.partner[x] >= 0:
            return True
    return False


cdef int merge_twins(GeometricSpace space, Py_ssize_t x, Py_ssize_t y) except -1 nogil:
    cdef int waiting = space.next_twin[y]
    add_node(space, x, y, 0 if space.points is None else space.points.between(x, y), 0)
    space.partner[y] = waiting
    if waiting >= 0:
        space.partner[waiting] = y
    else:  # Until now the place was as near as one point.
        space.centroids.of[y].size = size_of(&space.forest, space.node[y])
    return 0


cdef int merge_all_twins(GeometricSpace space) except -1 nogil:
    cdef Py_ssize_t x
    for x in range(space.n):
        if space.partner[x] > x:
            merge_twins(space, x, space.partner[x])
    return 0


cdef int require_twins_apart(GeometricSpace space, Py_ssize_t x) except -1 nogil:
    """Under cosine, rounding can put a row that is merely parallel nearer than a twin."""
    cdef Query* query = space.ask(x, 0)
    cdef Py_ssize_t k
    for k in range(query.n_contenders):
        if space.distance(x, query.contenders[k].cluster) <= 3 * space.absolute_noise:
            with gil:
                raise TooManyTies
    return 0
