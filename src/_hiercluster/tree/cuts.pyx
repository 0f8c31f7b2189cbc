"""Flat clusters. Each row has a key, and its merge counts if the key is within a limit.

No row's key may exceed its parent's.
"""

from libc.math cimport NAN
from libc.stdint cimport int32_t, int64_t

import numpy as np

from _hiercluster.crew cimport Crew
from _hiercluster.tree.merges cimport Merges

cdef enum:
    LABELS_PER_TASK = 65536


def labels_depth_first(Merges merges, const double[::1] key, double limit):
    """Number the clusters from 1 as `fcluster` does: left to right, but lone leaves last."""
    cdef Py_ssize_t n = merges.n, row, first, second
    cdef bint swap
    cdef Py_ssize_t[:, ::1] child = merges.child
    # On the way up, the clusters within each node; on the way down, its first label.
    numbers = np.ones(2 * n - 1, np.int32)
    cdef int32_t[::1] number = numbers
    with nogil:
        for row in range(n - 1):
            if key[row] > limit:
                number[n + row] = number[child[row, 0]] + number[child[row, 1]]
        number[2 * n - 2] = 1
        for row in reversed(range(n - 1)):
            swap = (child[row, 0] < n) & (child[row, 1] >= n)
            first, second = child[row, swap], child[row, 1 - swap]
            number[second] = number[n + row] + (number[first] if key[row] > limit else 0)
            number[first] = number[n + row]
    return numbers[:n].copy()


cdef struct Absorption:
    # A leaf stops being the lowest of its cluster at one merge, which joins it to a lower leaf.
    double key
    Py_ssize_t into

cdef struct Job:
    const Absorption* absorptions
    const double* limits
    int64_t* labels
    Py_ssize_t n, n_cuts, cuts_per_task


cdef int label_cuts(void* context, Py_ssize_t task, int worker) except -1 nogil:
    cdef Job job = (<Job*>context)[0]
    cdef Py_ssize_t cut, leaf, count
    cdef int64_t* label
    for cut in range(task * job.cuts_per_task, min((task + 1) * job.cuts_per_task, job.n_cuts)):
        label = job.labels + cut * job.n
        count = 0
        for leaf in range(job.n):
            if job.absorptions[leaf].key <= job.limits[cut]:
                label[leaf] = label[job.absorptions[leaf].into]
            else:
                label[leaf] = count
                count += 1
    return 0


def labels_by_first_leaf(Merges merges, const double[::1] key, const double[::1] limits, Crew crew):
    """A row of labels per limit. Clusters count from 0, in the order of their lowest leaves."""
    cdef Py_ssize_t n = merges.n, row, a, b
    labels = np.empty((limits.shape[0], n), np.int64)
    if limits.shape[0] == 0:
        return labels
    cdef int64_t[:, ::1] out = labels
    cdef Py_ssize_t[::1] lowest = np.arange(2 * n - 1, dtype=np.intp)
    cdef unsigned char[::1] memory = np.empty(n * sizeof(Absorption), np.uint8)
    cdef Absorption* absorptions = <Absorption*>&memory[0]
    cdef Job job = Job(
        absorptions, &limits[0], &out[0, 0], n, limits.shape[0], 1 + LABELS_PER_TASK // n
    )
    with nogil:
        absorptions[0].key = NAN  # Within no limit, not even an infinite one.
        for row in range(n - 1):
            a, b = lowest[merges.child[row, 0]], lowest[merges.child[row, 1]]
            lowest[n + row] = min(a, b)
            absorptions[max(a, b)].key = key[row]
            absorptions[max(a, b)].into = min(a, b)
        crew.run(label_cuts, &job, (job.n_cuts - 1) // job.cuts_per_task + 1)
    return labels
