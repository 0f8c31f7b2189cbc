# build: vectorised
"""Trees of 2-means splits: growing one down to single rows, and sending new rows down one."""

from libc.stdint cimport int32_t

import numpy as np

from _hiercluster.buffers cimport Workspace
from _hiercluster.crew cimport Crew
from _hiercluster.kmeans.bisection cimport Bench, Bisector
from _hiercluster.kmeans.rows cimport SPARSE, Rows, Table, projection
from _hiercluster.metrics.addresses cimport address_of
from _hiercluster.sums cimport dot

cdef enum:
    VALUES_PER_TASK = 1 << 16

cdef struct Node:
    Py_ssize_t start, stop, depth
    double ceiling  # The parent's inertia, which round-off must not let a child exceed.

cdef struct Growth:
    void* bisector
    Node* subtrees
    Py_ssize_t n_subtrees
    # A split is filed under the place in the order where its second side starts.
    double* inertias
    Py_ssize_t* depths


cdef int grow(Growth* growth, Node node, Py_ssize_t task_size, int worker) except -1 nogil:
    """Split down to single rows; or, given a `task_size`, set aside the nodes within it."""
    cdef Node waiting[64]  # Taking the smaller side first keeps this shallow.
    cdef Py_ssize_t n_waiting = 1, middle
    cdef Node left, right
    cdef Bench* bench
    waiting[0] = node
    while n_waiting:
        n_waiting -= 1
        node = waiting[n_waiting]
        if node.stop - node.start < 2:
            continue
        if node.stop - node.start <= task_size:
            growth.subtrees[growth.n_subtrees] = node
            growth.n_subtrees += 1
            continue
        bench = (<Bisector>growth.bisector).measure(node.start, node.stop, worker, task_size == 0)
        middle = node.start + (1 if bench.size == 2 else (<Bisector>growth.bisector).bisect(bench))
        growth.inertias[middle] = min(bench.inertia, node.ceiling)
        growth.depths[middle] = node.depth
        left = Node(node.start, middle, node.depth + 1, growth.inertias[middle])
        right = Node(middle, node.stop, node.depth + 1, growth.inertias[middle])
        if middle - node.start < node.stop - middle:
            left, right = right, left
        waiting[n_waiting], waiting[n_waiting + 1] = left, right
        n_waiting += 2
    return 0


cdef int grow_subtree(void* growth, Py_ssize_t task, int worker) except -1 nogil:
    return grow(<Growth*>growth, (<Growth*>growth).subtrees[task], 0, worker)


def grow_to_single_rows(
    Bisector bisector, const Py_ssize_t[::1] bounds, double ceiling, Py_ssize_t depth,
    double[::1] inertias, Py_ssize_t[::1] depths,
):
    """Split each range between `bounds`, filling in `inertias` and `depths` (from `depth` on)."""
    cdef Py_ssize_t n = inertias.shape[0], i
    cdef Py_ssize_t task_size = max(VALUES_PER_TASK // bisector.rows.row_length, 16)
    cdef Workspace space = Workspace()
    cdef Growth growth = Growth(
        <void*>bisector, <Node*>space.empty(n // 2, sizeof(Node)), 0, &inertias[0], &depths[0]
    )
    with nogil:
        for i in range(bounds.shape[0] - 1):
            grow(&growth, Node(bounds[i], bounds[i + 1], depth, ceiling), task_size, 0)
        bisector.crew.run(grow_subtree, &growth, growth.n_subtrees)


cdef struct Descent:
    const Table* table
    const double* anchors
    const double* normals
    const double* thresholds
    const Py_ssize_t* children
    int32_t* labels
    Py_ssize_t task_rows


cdef int descend_block(void* context, Py_ssize_t task, int worker) except -1 nogil:
    cdef Descent job = (<Descent*>context)[0]
    cdef Table table = job.table[0]
    cdef Py_ssize_t d = table.d, i, node
    cdef double along
    for i in range(task * job.task_rows, min((task + 1) * job.task_rows, table.n)):
        node = 0
        while node >= 0:
            along = projection(&table, i, job.anchors + node * d, job.normals + node * d)
            node = job.children[2 * node + (along > job.thresholds[node])]
        job.labels[i] = <int32_t>~node
    return 0


def descend(Rows rows, anchors, normals, thresholds, children, Crew crew):
    """Each row's leaf. `children[split, side]` is a later split, or ~label. Split 0 is the root."""
    cdef Py_ssize_t n = rows.table.n, d = rows.table.d, node
    cdef Workspace space = Workspace()
    labels = np.zeros(n, np.int32)
    if len(children) == 0:
        return labels
    cdef Descent job = Descent(
        &rows.table, <const double*>address_of(anchors), <const double*>address_of(normals),
        <const double*>address_of(thresholds), <const Py_ssize_t*>address_of(children),
        <int32_t*>address_of(labels), VALUES_PER_TASK // (8 * rows.row_length) + 1,
    )
    cdef double* shifted = space.full(len(children), 0)
    if rows.table.storage == SPARSE:
        for node in range(len(children)):
            shifted[node] = job.thresholds[node] + dot(
                job.anchors + node * d, job.normals + node * d, d
            )
        job.thresholds = shifted
    with nogil:
        crew.run(descend_block, &job, (n + job.task_rows - 1) // job.task_rows)
    return labels
