"""Prim's order of the points, from a graph that holds every minimum spanning tree."""

from libc.math cimport INFINITY

import numpy as np

from _hiercluster.buffers cimport Workspace
from _hiercluster.compiler cimport prefetch
from _hiercluster.crew cimport Crew
from _hiercluster.graphs.queue cimport Candidate, Queue, dequeue, enqueue

cdef struct Link:
    int to
    double length

cdef struct Place:
    double gap  # Its least distance to the tree so far; minus infinity once it has joined.
    Py_ssize_t first_link
    int row


def walk_graph(
    const int[:, :] ends, const double[:] lengths, const Py_ssize_t[::1] rows, Crew crew not None
):
    """Return the rows in the order that they join, and the gap of each but the first.

    The edges connect all the places in `rows`, which is a permutation.
    """
    cdef Py_ssize_t n = rows.shape[0], n_edges = ends.shape[0], edge, place = 0, step, i
    cdef Workspace workspace = Workspace()
    cdef Place* places = <Place*>workspace.zeros(n + 1, sizeof(Place))
    cdef Link* links = <Link*>workspace.empty(2 * n_edges + 1, sizeof(Link))
    # Most points join soon after they are seen, and a short queue of their own serves them faster.
    cdef Queue soon = Queue(<Candidate*>workspace.empty(n_edges, sizeof(Candidate)), 0, True)
    cdef Queue later = Queue(<Candidate*>workspace.empty(n_edges, sizeof(Candidate)), 0, True)
    cdef bint is_soon
    order, heights = np.zeros(n, np.intp), np.empty(n - 1)
    cdef Py_ssize_t[::1] joined = order
    cdef double[::1] height = heights
    cdef Place* other
    cdef Link link
    with nogil:
        for edge in range(n_edges):
            for i in range(2):
                places[ends[edge, i]].first_link += 1
        for i in range(n):
            places[i + 1].first_link += places[i].first_link
            places[i].gap, places[i].row = INFINITY, rows[i]
            if rows[i] == 0:
                place = i
        for edge in range(n_edges):
            for i in range(2):
                places[ends[edge, i]].first_link -= 1
                links[places[ends[edge, i]].first_link] = Link(ends[edge, 1 - i], lengths[edge])

        for step in range(n - 1):
            places[place].gap = -INFINITY
            for i in range(places[place].first_link, places[place + 1].first_link):
                link = links[i]
                other = places + link.to
                if link.length < other.gap:
                    other.gap = link.length
                    prefetch(links + other.first_link)
                    is_soon = later.size and other.gap < later.entries[0].value
                    enqueue(&soon if is_soon else &later, Candidate(other.gap, other.row, link.to))
            while places[place].gap == -INFINITY:
                place = dequeue(&soon if soon.size else &later).second
            joined[step + 1], height[step] = places[place].row, places[place].gap
            if step % 4096 == 0:
                crew.checkpoint()
    return order, heights
