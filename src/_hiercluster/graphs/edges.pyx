"""Graphs on points, as lists of edges."""

from libc.math cimport INFINITY

import numpy as np

from _hiercluster.buffers cimport Workspace
from _hiercluster.crew cimport Crew
from _hiercluster.linkage.union_find cimport find_root
from _hiercluster.metrics.points cimport Panel, Points
from _hiercluster.neighbors.undefined cimport require_defined

cdef enum:
    TASK_WORK = 200_000  # In the units of Points.cost.
    ROWS = 16
    COLUMNS = 256

cdef struct Measuring:
    void* points
    const Py_ssize_t* edges
    double* lengths
    Py_ssize_t n_edges, task_edges

cdef struct Bridge:
    double length
    Py_ssize_t row, column

cdef struct Bridging:
    void* points
    void* panel
    const Py_ssize_t* order
    const Py_ssize_t* labels  # Of the points in `order`.
    Py_ssize_t start, stop, n_components  # The places of the component in hand.
    Bridge* bridges  # Per worker and earlier component.


def label_components(Py_ssize_t n, const Py_ssize_t[:, ::1] edges):
    """Number the connected components in order of their first points."""
    labels = np.arange(n)
    cdef Py_ssize_t[::1] parent = labels
    cdef Py_ssize_t count = 0, i, a, b
    with nogil:
        for i in range(edges.shape[0]):
            a, b = find_root(&parent[0], edges[i, 0]), find_root(&parent[0], edges[i, 1])
            parent[max(a, b)] = min(a, b)
        for i in range(n):  # A parent comes first, so it already holds its label.
            if parent[i] == i:
                parent[i] = count
                count += 1
            else:
                parent[i] = parent[parent[i]]
    return labels


def edge_lengths(Points points not None, const Py_ssize_t[:, ::1] edges, Crew crew not None):
    """There must be an edge."""
    lengths = np.empty(edges.shape[0])
    cdef double[::1] out = lengths
    cdef Measuring job = Measuring(
        <void*>points, &edges[0, 0], &out[0], edges.shape[0],
        <Py_ssize_t>(TASK_WORK / (points.cost + 16)) + 1,
    )
    with nogil:
        crew.run(measure_edges, &job, (job.n_edges - 1) // job.task_edges + 1)
    return lengths


cdef int measure_edges(void* context, Py_ssize_t task, int worker) except -1 nogil:
    cdef Measuring* job = <Measuring*>context
    cdef const Py_ssize_t* ends
    cdef Py_ssize_t edge
    for edge in range(task * job.task_edges, min((task + 1) * job.task_edges, job.n_edges)):
        ends = job.edges + 2 * edge
        job.lengths[edge] = (<Points>job.points).between(ends[0], ends[1])
        require_defined(job.lengths + edge, ends[0], ends + 1, 1)
    return 0


def shortest_bridges(Points points not None, labels, Crew crew not None):
    """The closest pair of points between each two components. Ties go to the lowest indices."""
    by_label = labels.argsort(kind="stable")
    cdef const Py_ssize_t[::1] order = by_label, sorted_labels = labels[by_label]
    cdef const Py_ssize_t[::1] stops = np.cumsum(np.bincount(labels))
    cdef Py_ssize_t count = stops.shape[0], edge = 0, later, earlier, i
    edges = np.empty((count * (count - 1) // 2, 2), np.intp)
    cdef Py_ssize_t[:, ::1] ends = edges
    cdef Workspace workspace = Workspace()
    cdef Panel panel = points.panel(order)
    cdef Bridging job = Bridging(
        <void*>points, <void*>panel, &order[0], &sorted_labels[0], 0, 0, count,
        <Bridge*>workspace.empty(crew.size * count, sizeof(Bridge)),
    )
    with nogil:
        for later in range(1, count):
            job.start, job.stop = stops[later - 1], stops[later]
            for i in range(crew.size * count):
                job.bridges[i] = Bridge(INFINITY, 0, 0)
            crew.run(seek_bridges, &job, (job.stop - job.start - 1) // ROWS + 1)
            crew.checkpoint()
            for earlier in range(later):
                for i in range(1, crew.size):
                    keep_shorter(job.bridges + earlier, job.bridges[i * count + earlier])
                ends[edge, 0] = job.bridges[earlier].row
                ends[edge, 1] = job.bridges[earlier].column
                edge += 1
    return edges


cdef int seek_bridges(void* context, Py_ssize_t task, int worker) except -1 nogil:
    cdef Bridging* job = <Bridging*>context
    cdef double lengths[ROWS * COLUMNS]
    cdef const Py_ssize_t* rows = job.order + job.start + task * ROWS
    cdef Py_ssize_t n_rows = min(<Py_ssize_t>ROWS, job.stop - job.start - task * ROWS)
    cdef Py_ssize_t first = 0, count, i, j
    cdef Bridge* bridges = job.bridges + worker * job.n_components
    while first < job.start:
        count = min(<Py_ssize_t>COLUMNS, job.start - first)
        (<Panel>job.panel).distances(
            <Points>job.points, rows, n_rows, first, first + count, lengths, COLUMNS
        )
        for i in range(n_rows):
            require_defined(lengths + i * COLUMNS, rows[i], job.order + first, count)
            for j in range(count):
                keep_shorter(
                    bridges + job.labels[first + j],
                    Bridge(lengths[i * COLUMNS + j], rows[i], job.order[first + j]),
                )
        first += count
    return 0


cdef inline void keep_shorter(Bridge* held, Bridge other) noexcept nogil:
    if other.length <= held.length and (other.length < held.length or other.row < held.row):
        held[0] = other
