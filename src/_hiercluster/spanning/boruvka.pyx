# build: vectorised
"""Borůvka's minimum spanning tree on a k-d tree, with the edges that tie with its own.

In each round every component takes its shortest edge out. If all the edges that tie with those are
noted too, they include every edge of every minimum spanning tree: of two groups that a round joins
at one height, at least one was looking outwards at that height.
"""

cimport cython
from libc.math cimport INFINITY, log
from libc.string cimport memset

import numpy as np

from _hiercluster.buffers cimport Workspace
from _hiercluster.compiler cimport atomic_load
from _hiercluster.crew cimport Crew
from _hiercluster.linkage.union_find cimport find_root
from _hiercluster.metrics.addresses cimport address_of
from _hiercluster.metrics.formulas cimport Chebyshev, Cityblock, SqEuclidean
from _hiercluster.neighbors.kdtree cimport KDTree
from _hiercluster.spanning.packets cimport (
    BATCH_EDGES,
    LANES,
    MIXED,
    MOST_AXES,
    AnyAxes,
    Batch,
    Edge,
    EdgeList,
    Forest,
    Packet,
    ThreeAxes,
    TwoAxes,
    flush_above,
    past_ties,
    search,
)

LEAF_SIZE = LANES
MOST_COLUMNS = MOST_AXES
NORMS = {"euclidean": SQUARES, "sqeuclidean": SQUARES, "cityblock": SUM, "chebyshev": GREATEST}
EDGE = np.dtype([("ends", np.intc, 2), ("length", np.float64)])

cdef enum:
    SQUARES, SUM, GREATEST

cdef enum:
    TASK_LEAVES = 32
    RECENT = 64  # Components whose best edge a task remembers.

cdef struct Job:
    Forest forest
    int norm
    # Per place. While `nearest` is in another component, `length` is the shortest edge out, and
    # `is_tied` is set if there may be another as short. After that, `length` is a lower bound.
    int* nearest
    double* length
    char* is_tied
    # Per component.
    double* shortest  # Its best known edge out; negative if it sits this round out.
    int* chosen  # The place where that edge starts, or -1.
    int* label  # Its number in the next round.
    EdgeList ties


@cython.final
cdef class Boruvka:
    """Spans the tree's points with edges no longer than `longest`, keeping up to `tie_room` ties.

    Edges join places in the tree. Under euclidean, their lengths are squared.
    """

    cdef readonly object edges  # The spanning forest's, then the ties.
    cdef readonly Py_ssize_t n_components
    cdef readonly bint has_all_ties
    cdef readonly object components  # Of each place.
    cdef Job job
    cdef Edge* spanning
    cdef int* parent
    cdef int* size
    cdef double longest

    def __init__(
        self, KDTree tree not None, str metric, double longest, Py_ssize_t tie_room,
        Crew crew not None,
    ):
        cdef Py_ssize_t n = tree.n, place
        cdef Workspace workspace = Workspace()
        cdef Job* job = &self.job
        edges, self.components = np.empty(n - 1 + tie_room, EDGE), np.arange(n, dtype=np.intc)
        self.spanning, self.n_components, self.longest = <Edge*>address_of(edges), n, longest
        job.forest = Forest(
            n, tree.d, tree.n_leaves, &tree.columns[0, 0], &tree.start[0], &tree.stop[0],
            &tree.lower[0, 0], &tree.upper[0, 0], &tree.axis[0], &tree.split[0],
            <int*>address_of(self.components),
            <int*>workspace.empty(2 * tree.n_leaves, sizeof(int)),
        )
        job.norm, job.ties = NORMS[metric], EdgeList(self.spanning + n - 1, 0, tie_room)
        job.length, job.shortest = workspace.full(n, 0), workspace.full(n, 0)
        job.is_tied = <char*>workspace.zeros(n, 1)
        job.nearest = <int*>workspace.empty(5 * n, sizeof(int))
        job.chosen, job.label = job.nearest + n, job.nearest + 2 * n
        self.parent, self.size = job.nearest + 3 * n, job.nearest + 4 * n
        with nogil:
            for place in range(n):
                job.nearest[place] = job.label[place] = place
                self.size[place] = 1
            self.run(crew)
        self.has_all_ties = job.ties.count < tie_room
        self.edges = edges[:n - self.n_components + (job.ties.count if self.has_all_ties else 0)]

    cdef int run(self, Crew crew) except -1 nogil:
        cdef Job* job = &self.job
        cdef Py_ssize_t n_tasks = (job.forest.n_leaves + TASK_LEAVES - 1) // TASK_LEAVES
        cdef Py_ssize_t before = 0, node
        cdef int* node_component = job.forest.node_component
        while True:
            crew.run(relabel, job, n_tasks)
            if self.n_components == 1 or self.n_components == before:
                return 0
            before = self.n_components
            crew.progress = 1 - log(before) / log(job.forest.n)
            for node in range(job.forest.n_leaves - 1, 0, -1):
                node_component[node] = node_component[2 * node]
                if node_component[2 * node + 1] != node_component[node]:
                    node_component[node] = MIXED
            self.start_round()
            choose_edges(job)
            crew.run(seek_edges, job, n_tasks)
            choose_edges(job)
            crew.run(list_ties, job, n_tasks)
            self.join_components()

    cdef void start_round(self) noexcept nogil:
        """The largest component need not search: the others find it."""
        cdef Py_ssize_t component, largest = 0
        for component in range(self.n_components):
            self.job.shortest[component], self.job.chosen[component] = past_ties(self.longest), -1
            if self.size[component] > self.size[largest]:
                largest = component
        self.job.shortest[largest] = -1

    cdef void join_components(self) noexcept nogil:
        cdef Job* job = &self.job
        cdef int n_before = self.n_components, n_after = 0, component, place, a, b
        cdef int* parent = self.parent
        cdef Edge* spanning = self.spanning + job.forest.n - n_before
        for component in range(n_before):
            parent[component] = component
        for component in range(n_before):
            place = job.chosen[component]
            if place < 0 or job.length[place] > self.longest:
                continue
            a = find_root(parent, component)
            b = find_root(parent, job.forest.component[job.nearest[place]])
            if a != b:
                parent[max(a, b)] = min(a, b)
                spanning[0] = Edge(place, job.nearest[place], job.length[place])
                spanning += 1
        for component in range(n_before):  # Parents come before their children.
            if parent[component] == component:
                job.label[component], self.size[n_after] = n_after, self.size[component]
                n_after += 1
            else:
                job.label[component] = job.label[parent[component]]
                self.size[job.label[component]] += self.size[component]
        self.n_components = n_after


cdef void choose_edges(Job* job) noexcept nogil:
    cdef const int* component = job.forest.component
    cdef const int* nearest = job.nearest
    cdef const double* length = job.length
    cdef double* shortest = job.shortest
    cdef int place, own
    for place in range(job.forest.n):
        own = component[place]
        if (length[place] < shortest[own]) & (component[nearest[place]] != own):
            shortest[own], job.chosen[own] = length[place], place


cdef inline Py_ssize_t first_leaf(const Job* job, Py_ssize_t task) noexcept nogil:
    return job.forest.n_leaves + min(task * TASK_LEAVES, job.forest.n_leaves)


cdef int relabel(void* context, Py_ssize_t task, int worker) except -1 nogil:
    cdef Job* job = <Job*>context
    cdef int* component = job.forest.component
    cdef Py_ssize_t leaf, place
    cdef int first, differences
    for leaf in range(first_leaf(job, task), first_leaf(job, task + 1)):
        first, differences = job.label[component[job.forest.start[leaf]]], 0
        for place in range(job.forest.start[leaf], job.forest.stop[leaf]):
            component[place] = job.label[component[place]]
            differences |= component[place] ^ first
        job.forest.node_component[leaf] = MIXED if differences else first
    return 0


cdef int seek_edges(void* context, Py_ssize_t task, int worker) except -1 nogil:
    """Tasks share nothing that they find, so the edges do not depend on the threads."""
    cdef Job* job = <Job*>context
    cdef Packet packet
    cdef int recent[RECENT]
    cdef double recent_best[RECENT]
    cdef Py_ssize_t leaf, slot, lane
    cdef int own
    for slot in range(RECENT):
        recent[slot], recent_best[slot] = MIXED, INFINITY
    memset(&packet, 0, sizeof(Packet))
    for leaf in range(first_leaf(job, task), first_leaf(job, task + 1)):
        own = job.forest.node_component[leaf]
        if own == MIXED:
            seek_from(job, &packet, leaf, INFINITY)
            continue
        slot = own & (RECENT - 1)
        if recent[slot] != own:
            recent[slot], recent_best[slot] = own, job.shortest[own]
        for lane in range(seek_from(job, &packet, leaf, recent_best[slot])):
            if packet.best[lane] >= 0:
                recent_best[slot] = min(recent_best[slot], packet.best[lane])
    return 0


cdef inline Py_ssize_t seek_from(
    Job* job, Packet* packet, Py_ssize_t leaf, double bound
) noexcept nogil:
    """Update the points that may have their component's best edge. Return the lanes used."""
    cdef Py_ssize_t first, count, lane
    first, count = open_packet(job, packet, leaf)
    cdef const int* component = job.forest.component
    cdef int* nearest = job.nearest + first
    cdef double* length = job.length + first
    cdef char* is_tied = job.is_tied + first
    cdef double[2] choices = [-1, 0]  # Indexed, as a branch here would be unpredictable.
    cdef int own, seeks, any_seeks = 0
    for lane in range(count):
        own = component[first + lane]
        choices[1] = past_ties(min(job.shortest[own], bound))
        seeks = (component[nearest[lane]] == own) & (length[lane] < choices[1])
        packet.reach[lane] = choices[seeks]
        packet.nearest[lane] = nearest[lane]
        any_seeks |= seeks
    if not any_seeks:
        return 0
    for lane in range(LANES):
        packet.best[lane] = packet.runner_up[lane] = packet.reach[lane]
    search_by_norm(job, packet)
    for lane in range(count):  # An idle lane's best is negative, and changes nothing.
        nearest[lane], length[lane] = packet.nearest[lane], max(length[lane], packet.best[lane])
        is_tied[lane] = (is_tied[lane] & (packet.best[lane] < 0)) | (
            packet.runner_up[lane] < past_ties(packet.best[lane])
        )
    return count


cdef int list_ties(void* context, Py_ssize_t task, int worker) except -1 nogil:
    cdef Job* job = <Job*>context
    cdef Packet packet
    cdef Batch batch
    cdef Py_ssize_t leaf, first, count, lane, place
    cdef bint any_seeks
    cdef double reach
    cdef int own
    memset(&packet, 0, sizeof(Packet))
    packet.found, batch.to, batch.count = &batch, &job.ties, 0
    for leaf in range(first_leaf(job, task), first_leaf(job, task + 1)):
        if atomic_load(&job.ties.count) >= job.ties.room:
            break
        first, count = open_packet(job, &packet, leaf)
        any_seeks = False
        for lane in range(count):
            place = first + lane
            own = job.forest.component[place]
            reach = past_ties(job.shortest[own])
            if (job.length[place] < reach) & (job.is_tied[place] | (job.chosen[own] != place)):
                if job.is_tied[place]:
                    packet.reach[lane], any_seeks = reach, True
                else:
                    batch.edges[batch.count] = Edge(place, job.nearest[place], job.length[place])
                    batch.count += 1
        flush_above(&batch, BATCH_EDGES)
        if any_seeks:
            search_by_norm(job, &packet)
    flush_above(&batch, 0)
    return 0


cdef inline (Py_ssize_t, Py_ssize_t) open_packet(
    const Job* job, Packet* packet, Py_ssize_t leaf
) noexcept nogil:
    """Start with every lane idle. Return the leaf's first place and its number of points."""
    cdef Py_ssize_t first = job.forest.start[leaf], lane
    packet.leaf = leaf
    for lane in range(LANES):
        packet.reach[lane] = -1
    return first, job.forest.stop[leaf] - first


cdef void search_by_norm(const Job* job, Packet* packet) noexcept nogil:
    if job.norm == SUM:
        search(<Cityblock*>NULL, <AnyAxes*>NULL, &job.forest, packet)
    elif job.norm == GREATEST:
        search(<Chebyshev*>NULL, <AnyAxes*>NULL, &job.forest, packet)
    elif job.forest.d == 2:
        search(<SqEuclidean*>NULL, <TwoAxes*>NULL, &job.forest, packet)
    elif job.forest.d == 3:
        search(<SqEuclidean*>NULL, <ThreeAxes*>NULL, &job.forest, packet)
    else:
        search(<SqEuclidean*>NULL, <AnyAxes*>NULL, &job.forest, packet)
