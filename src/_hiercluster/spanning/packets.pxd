# Searches of a k-d tree for points in other components. The points of one leaf search together, a
# vector lane each. Lengths are the metric's sums before any square root.

from libc.math cimport INFINITY
from libc.stdint cimport INT64_MAX, int64_t
from libc.string cimport memcpy

from _hiercluster.compiler cimport atomic_fetch_add
from _hiercluster.keys cimport key_of, value_of
from _hiercluster.metrics.formulas cimport Chebyshev, Cityblock, Column, SqEuclidean, accumulate
from _hiercluster.neighbors.kdtree cimport MAX_DEPTH

ctypedef fused Norm:
    SqEuclidean
    Cityblock
    Chebyshev

# The commonest numbers of axes get loops of their own.
ctypedef struct TwoAxes:
    char unused
ctypedef struct ThreeAxes:
    char unused
ctypedef struct AnyAxes:
    char unused
ctypedef fused Axes:
    TwoAxes
    ThreeAxes
    AnyAxes

cdef enum:
    LANES = 16
    MOST_AXES = 32
    BATCH_EDGES = 512
    MIXED = -1

cdef struct Forest:
    Py_ssize_t n, d, n_leaves
    const double* columns
    const Py_ssize_t* start
    const Py_ssize_t* stop
    const double* lower
    const double* upper
    const Py_ssize_t* axis
    const double* split
    int* component  # Of each place.
    int* node_component  # Or MIXED.

cdef struct Edge:
    int a, b
    double length

cdef struct EdgeList:
    Edge* edges
    int64_t count, room  # Past the room, edges are counted and not stored.

# Edges on their way to a list that threads share. There is room for one more pair of leaves.
cdef struct Batch:
    EdgeList* to
    Py_ssize_t count
    Edge edges[BATCH_EDGES + LANES * LANES + 1]

cdef struct Packet:
    double coordinates[MOST_AXES * LANES]
    double reach[LANES]  # Only shorter edges matter. A negative reach makes the lane idle.
    double best[LANES]
    double runner_up[LANES]
    int64_t nearest[LANES]
    int64_t component[LANES]
    Py_ssize_t leaf
    Batch* found  # NULL to seek each lane's nearest; otherwise all within reach are added.


cdef inline double past_ties(double length) noexcept nogil:
    """Just above every length that has the same square root."""
    return length * (1 + 2e-15) + 1e-300


cdef inline void flush_above(Batch* batch, Py_ssize_t count) noexcept nogil:
    cdef int64_t first, i
    if batch.count > count:
        first = atomic_fetch_add(&batch.to.count, batch.count)
        for i in range(min(batch.count, batch.to.room - first)):
            batch.to.edges[first + i] = batch.edges[i]
        batch.count = 0


cdef inline int64_t _bits(double length) noexcept nogil:
    cdef int64_t bits
    memcpy(&bits, &length, sizeof(double))
    return bits


cdef inline Py_ssize_t _count_axes(Axes* axes, const Forest* forest) noexcept nogil:
    return 2 if Axes is TwoAxes else 3 if Axes is ThreeAxes else forest.d


cdef inline void _measure(
    Norm* tag, Axes* axes, const Forest* forest, const Packet* packet, Py_ssize_t place,
    double* lengths,
) noexcept nogil:
    cdef Py_ssize_t k, lane
    for lane in range(LANES):
        lengths[lane] = 0
    for k in range(_count_axes(axes, forest)):
        for lane in range(LANES):
            accumulate(
                tag, packet.coordinates[k * LANES + lane], forest.columns[k * forest.n + place],
                Column(1, 1), 2, &lengths[lane], 1,
            )


cdef inline bint _reaches(
    Norm* tag, Axes* axes, const Forest* forest, const Packet* packet, Py_ssize_t node
) noexcept nogil:
    """Rounding is monotone, so no point of the box is computed to be nearer than the box."""
    cdef double lengths[LANES]
    cdef double x, inside, lower, upper
    cdef Py_ssize_t d = _count_axes(axes, forest), k, lane
    cdef int64_t component = forest.node_component[node], any_lane = 0
    for lane in range(LANES):
        lengths[lane] = 0
    for k in range(d):
        lower, upper = forest.lower[node * d + k], forest.upper[node * d + k]
        for lane in range(LANES):
            x = packet.coordinates[k * LANES + lane]
            inside = x if x > lower else lower
            inside = inside if inside < upper else upper
            accumulate(tag, x, inside, Column(1, 1), 2, &lengths[lane], 1)
    for lane in range(LANES):
        any_lane |= (lengths[lane] < packet.reach[lane]) & (packet.component[lane] != component)
    return any_lane != 0


cdef inline void _seek_in(
    Norm* tag, Axes* axes, const Forest* forest, Packet* packet, Py_ssize_t leaf
) noexcept nogil:
    # Lengths are compared by their bits: compilers turn chained float selections into mask logic.
    cdef double lengths[LANES]
    cdef int64_t best[LANES]
    cdef int64_t runner_up[LANES]
    cdef int64_t nearest[LANES]
    cdef Py_ssize_t place, lane
    cdef int64_t component, length
    for lane in range(LANES):
        best[lane], runner_up[lane] = _bits(packet.best[lane]), _bits(packet.runner_up[lane])
        nearest[lane] = -1
    for place in range(forest.start[leaf], forest.stop[leaf]):
        _measure(tag, axes, forest, packet, place, lengths)
        component = forest.component[place]
        for lane in range(LANES):
            length = _bits(lengths[lane]) | (INT64_MAX * (packet.component[lane] == component))
            runner_up[lane] = min(runner_up[lane], max(length, best[lane]))
            nearest[lane] = max(nearest[lane], place if length < best[lane] else -1)
            best[lane] = min(best[lane], length)
    for lane in range(LANES):
        memcpy(&packet.best[lane], &best[lane], sizeof(double))
        memcpy(&packet.runner_up[lane], &runner_up[lane], sizeof(double))
        packet.nearest[lane] = max(nearest[lane], packet.nearest[lane] & (nearest[lane] >> 63))
        # One tie is enough to know of: seeking them all could take quadratic time.
        packet.reach[lane] = min(packet.runner_up[lane], past_ties(packet.best[lane]))


cdef inline void _list_in(
    Norm* tag, Axes* axes, const Forest* forest, Packet* packet, Py_ssize_t leaf
) noexcept nogil:
    cdef double lengths[LANES]
    cdef Edge* edges = packet.found.edges
    cdef Py_ssize_t first = forest.start[packet.leaf], count = packet.found.count, place, lane
    cdef int64_t component, any_lane
    cdef double listed
    for place in range(forest.start[leaf], forest.stop[leaf]):
        _measure(tag, axes, forest, packet, place, lengths)
        component, any_lane = forest.component[place], 0
        for lane in range(LANES):
            lengths[lane] = lengths[lane] if packet.component[lane] != component else INFINITY
            any_lane |= lengths[lane] < packet.reach[lane]
        # Within a leaf, an edge that both ends reach is left to the first.
        listed = packet.reach[place - first] if leaf == packet.leaf else -1
        for lane in range(LANES if any_lane else 0):
            edges[count] = Edge(first + lane, place, lengths[lane])
            count += (lengths[lane] < packet.reach[lane]) & (
                (first + lane < place) | (lengths[lane] >= listed)
            )
    packet.found.count = count
    flush_above(packet.found, BATCH_EDGES)


cdef inline double _widest_reach(const Packet* packet) noexcept nogil:
    cdef int64_t widest = 0
    cdef Py_ssize_t lane
    for lane in range(LANES):
        widest = max(widest, key_of(packet.reach[lane]))
    return value_of(widest)


cdef inline void _descend(
    Norm* tag, Axes* axes, const Forest* forest, Packet* packet, Py_ssize_t node
) noexcept nogil:
    cdef Py_ssize_t stack[MAX_DEPTH]
    cdef Py_ssize_t size = 1
    cdef int own = forest.node_component[packet.leaf]
    stack[0] = node
    while size:
        size -= 1
        node = stack[size]
        if own != MIXED and forest.node_component[node] == own:
            continue
        if not _reaches(tag, axes, forest, packet, node):
            continue
        if node < forest.n_leaves:
            node = 2 * node + (packet.coordinates[forest.axis[node] * LANES] > forest.split[node])
            stack[size], stack[size + 1] = node ^ 1, node
            size += 2
        elif packet.found == NULL:
            _seek_in(tag, axes, forest, packet, node)
        else:
            _list_in(tag, axes, forest, packet, node)


cdef inline void _load(
    const Forest* forest, Packet* packet, Py_ssize_t d, Py_ssize_t first, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t k, lane
    for k in range(d):
        memcpy(
            packet.coordinates + k * LANES, forest.columns + k * forest.n + first,
            count * sizeof(double),
        )
    for lane in range(count):
        packet.component[lane] = forest.component[first + lane]


cdef inline void search(Norm* tag, Axes* axes, const Forest* forest, Packet* packet) noexcept nogil:
    """Visit the packet's own leaf, then the sibling of each node on the way up to the root."""
    cdef Py_ssize_t d = _count_axes(axes, forest), leaf = packet.leaf, node = leaf, k
    cdef Py_ssize_t first = forest.start[leaf]
    cdef double widest, split, side, length
    # Idle lanes may hold any point, and a constant count is quicker.
    if first + LANES <= forest.n:
        _load(forest, packet, d, first, LANES)
    else:
        _load(forest, packet, d, first, forest.n - first)
    _descend(tag, axes, forest, packet, leaf)
    widest = _widest_reach(packet)
    while node > 1:
        k, split, length = forest.axis[node >> 1], forest.split[node >> 1], 0
        side = max(min(split, forest.upper[leaf * d + k]), forest.lower[leaf * d + k])
        accumulate(tag, side, split, Column(1, 1), 2, &length, 1)
        if length < widest:
            _descend(tag, axes, forest, packet, node ^ 1)
            widest = _widest_reach(packet)
        node >>= 1
