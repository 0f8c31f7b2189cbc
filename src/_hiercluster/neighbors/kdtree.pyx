# build: vectorised
"""A static k-d tree. Each node halves its points on its widest axis, so it is always balanced."""

cimport cython
from libc.stdint cimport INT64_MAX, INT64_MIN, int64_t, uint64_t

import numpy as np

from _hiercluster.crew cimport Crew
from _hiercluster.keys cimport key_of, value_of

cdef enum:
    SUBTREE_POINTS = 4096  # A subtree this small is one task, and stays in the cache.

cdef struct Build:
    const double* X
    Py_ssize_t n, d, depth
    Py_ssize_t level  # Where the tasks in hand start.
    # Points move between two tables, level by level. Each has a row of keys per axis, and a last
    # row of indices into X.
    int64_t* tables[2]
    Py_ssize_t* destination
    Py_ssize_t* start
    Py_ssize_t* stop
    double* lower
    double* upper
    Py_ssize_t* axis
    double* split


@cython.final
cdef class KDTree:
    """Leaves hold from half of `leaf_size` to all of it, unless the root is the only one."""

    def __init__(self, const double[:, ::1] X, Py_ssize_t leaf_size, Crew crew not None):
        cdef Py_ssize_t n = X.shape[0], d = X.shape[1], depth = 0
        if n < 1 or d < 1 or leaf_size < 2:
            raise ValueError("A k-d tree needs a point, an axis and leaves of two or more.")
        while leaf_size << depth < n:
            depth += 1
        self.n, self.d, self.depth, self.n_leaves = n, d, depth, <Py_ssize_t>1 << depth
        self.start, self.stop = np.zeros((2, 2 * self.n_leaves), np.intp)
        self.lower, self.upper = np.zeros((2, 2 * self.n_leaves, d))
        self.axis = np.zeros(self.n_leaves, np.intp)
        self.split = np.zeros(self.n_leaves)
        self.stop[1] = n

        table = np.empty((d + 1, n), np.int64)
        cdef int64_t[:, ::1] final = table, spare = np.empty_like(table)
        cdef Py_ssize_t[::1] destination = np.empty(n, np.intp)
        cdef Build build
        build.X, build.n, build.d, build.depth, build.level = &X[0, 0], n, d, depth, 0
        build.tables[depth % 2], build.tables[1 - depth % 2] = &final[0, 0], &spare[0, 0]
        build.destination = &destination[0]
        build.start, build.stop = &self.start[0], &self.stop[0]
        build.lower, build.upper = &self.lower[0, 0], &self.upper[0, 0]
        build.axis, build.split = &self.axis[0], &self.split[0]
        with nogil:
            crew.run(load_points, &build, (n + SUBTREE_POINTS - 1) // SUBTREE_POINTS)
            while build.level < depth and n >> build.level > SUBTREE_POINTS:
                crew.run(build_top_node, &build, <Py_ssize_t>1 << build.level)
                build.level += 1
            crew.run(build_subtree, &build, <Py_ssize_t>1 << build.level)
        self.columns = table[:d].view(np.float64)
        self.order = table[d].astype(np.intp, copy=False)


cdef int load_points(void* context, Py_ssize_t task, int worker) except -1 nogil:
    cdef Build* build = <Build*>context
    cdef Py_ssize_t n = build.n, d = build.d, i, k
    cdef Py_ssize_t start = task * SUBTREE_POINTS, stop = min(start + SUBTREE_POINTS, n)
    cdef int64_t* table = build.tables[0]
    cdef const double* X = build.X
    for k in range(d):
        for i in range(start, stop):
            table[k * n + i] = key_of(X[i * d + k])
    for i in range(start, stop):
        table[d * n + i] = i
    return 0


cdef int build_top_node(void* context, Py_ssize_t task, int worker) except -1 nogil:
    cdef Build* build = <Build*>context
    build_node(build, (<Py_ssize_t>1 << build.level) + task, build.level)
    return 0


cdef int build_subtree(void* context, Py_ssize_t task, int worker) except -1 nogil:
    cdef Build* build = <Build*>context
    cdef Py_ssize_t root = (<Py_ssize_t>1 << build.level) + task, below, node, i, k
    for below in range(build.depth - build.level + 1):
        for node in range(root << below, (root + 1) << below):
            build_node(build, node, build.level + below)
    cdef int64_t* keys
    cdef Py_ssize_t start = build.start[root], stop = build.stop[root]
    for k in range(build.d):
        keys = build.tables[build.depth % 2] + k * build.n
        for i in range(start, stop):
            (<double*>keys)[i] = value_of(keys[i])
    return 0


cdef void build_node(Build* build, Py_ssize_t node, Py_ssize_t level) noexcept nogil:
    cdef Py_ssize_t n = build.n, d = build.d, start = build.start[node], i, k
    cdef Py_ssize_t count = build.stop[node] - start, half = count // 2
    cdef const int64_t* source = build.tables[level % 2] + start
    cdef int64_t* target = build.tables[1 - level % 2] + start
    cdef Py_ssize_t* destination = build.destination + start
    cdef Py_ssize_t axis = fit_box(
        source, n, count, d, build.lower + node * d, build.upper + node * d
    )
    if level == build.depth:
        return
    cdef int64_t median = select(source + axis * n, count, half, target)
    plan_halves(source + axis * n, count, median, destination)
    for k in range(d + 1):
        for i in range(count):
            target[k * n + destination[i]] = source[k * n + i]
    build.axis[node], build.split[node] = axis, value_of(median)
    build.start[2 * node], build.stop[2 * node] = start, start + half
    build.start[2 * node + 1], build.stop[2 * node + 1] = start + half, start + count


cdef inline Py_ssize_t fit_box(
    const int64_t* keys, Py_ssize_t stride, Py_ssize_t count, Py_ssize_t d,
    double* lower, double* upper,
) noexcept nogil:
    """Write the points' box and return its widest axis."""
    cdef Py_ssize_t widest = 0, i, k
    cdef int64_t least, most
    for k in range(d):
        least, most = INT64_MAX, INT64_MIN
        for i in range(count):
            least = min(least, keys[k * stride + i])
            most = max(most, keys[k * stride + i])
        lower[k], upper[k] = value_of(least), value_of(most)
        if upper[k] - lower[k] > upper[widest] - lower[widest]:
            widest = k
    return widest


cdef inline void plan_halves(
    const int64_t* keys, Py_ssize_t count, int64_t median, Py_ssize_t* destination
) noexcept nogil:
    """Give each key its place in a stable split into halves. The first tied keys go left."""
    cdef Py_ssize_t half = count // 2, room_for_ties = half, n_left = 0, goes_left, i
    for i in range(count):
        room_for_ties -= keys[i] < median
    for i in range(count):
        room_for_ties -= keys[i] == median
        goes_left = (keys[i] < median) | ((keys[i] == median) & (room_for_ties >= 0))
        destination[i] = half + i - n_left + (-goes_left & (2 * n_left - half - i))
        n_left += goes_left


cdef int64_t select(
    const int64_t* keys, Py_ssize_t count, Py_ssize_t rank, int64_t* scratch
) noexcept nogil:
    """The key of this rank: quickselect that counts first, and copies only the side it needs."""
    cdef uint64_t state = count
    cdef int64_t a, b, pivot, key
    cdef Py_ssize_t below, above, kept, i
    while True:
        a, b = keys[draw(&state, count)], keys[draw(&state, count)]
        pivot = max(min(a, b), min(max(a, b), keys[draw(&state, count)]))
        below = above = kept = 0
        for i in range(count):
            below += keys[i] < pivot
            above += keys[i] > pivot
        if rank < below:
            for i in range(count):
                key = scratch[kept] = keys[i]
                kept += key < pivot
        elif rank >= count - above:
            rank -= count - above
            for i in range(count):
                key = scratch[kept] = keys[i]
                kept += key > pivot
        else:
            return pivot
        keys, count = scratch, kept


cdef inline Py_ssize_t draw(uint64_t* state, Py_ssize_t count) noexcept nogil:
    """A pseudo-random position below `count`."""
    state[0] = state[0] * 6364136223846793005ULL + 1442695040888963407ULL
    return ((state[0] >> 40) * <uint64_t>count) >> 24
