# build: vectorised
"""The height at which each pair of leaves meets.

Leaves are taken from left to right. One leaf's heights to all the others lie in a few runs, and
most runs are the same for its neighbour, so each row of the result costs little but a gather.
"""

import numpy as np

from _hiercluster.crew cimport Crew
from _hiercluster.metrics.layouts cimport condensed_place
from _hiercluster.tree.merges cimport Merges

cdef enum:
    PAIRS_PER_TASK = 1 << 18
    LEAST_ROWS_PER_TASK = 32  # A task starts with a walk to the root, which may cost n steps.
    LANES = 16  # The same on every instruction set, and so are the sums.

cdef struct Standard:
    double centre, scale

cdef struct Job:
    Py_ssize_t n, rows_per_task
    const Py_ssize_t* child
    const Py_ssize_t* parent_row
    const Py_ssize_t* size
    const Py_ssize_t* start
    const Py_ssize_t* leaves
    const double* height
    double* scratch
    double* out
    const double* y
    Standard y_standard, z_standard
    double* moments


cdef inline void add_moments(
    double* sums, Py_ssize_t lane, double y, double z, Standard of_y, Standard of_z
) noexcept nogil:
    y = (y - of_y.centre) * of_y.scale
    z = (z - of_z.centre) * of_z.scale
    sums[lane] += y
    sums[LANES + lane] += y * y
    sums[2 * LANES + lane] += y * z


cdef void sum_moments(
    const double* y, const double* z, Py_ssize_t count, Standard of_y, Standard of_z, double* out
) noexcept nogil:
    cdef double sums[3 * LANES]
    cdef Py_ssize_t block, lane, first, whole = count - count % LANES
    for lane in range(3 * LANES):
        sums[lane] = 0
    for block in range(count // LANES):
        first = block * LANES
        for lane in range(LANES):
            add_moments(sums, lane, y[first + lane], z[first + lane], of_y, of_z)
    for lane in range(count - whole):
        add_moments(sums, lane, y[whole + lane], z[whole + lane], of_y, of_z)
    for lane in range(LANES):
        for block in range(3):
            out[block] += sums[block * LANES + lane]


cdef int fill_rows(void* context, Py_ssize_t task, int worker) except -1 nogil:
    cdef Job job = (<Job*>context)[0]
    cdef Py_ssize_t n = job.n, first = task * job.rows_per_task
    cdef Py_ssize_t place, leaf, node, row, sibling, offset, j
    cdef double* meets = job.scratch + worker * n  # By place in the leaf order.
    cdef double* run
    cdef double height
    for place in range(first, min(first + job.rows_per_task, n)):
        leaf = node = job.leaves[place]
        # Above the first node that holds the previous leaf too, nothing has changed.
        while node != 2 * n - 2 and (place == first or job.start[node] == place):
            row = job.parent_row[node]
            sibling = job.child[2 * row] + job.child[2 * row + 1] - node
            run, height = meets + job.start[sibling], job.height[row]
            for j in range(job.size[sibling]):
                run[j] = height
            node = n + row

        offset = condensed_place(n, leaf, leaf + 1)
        for j in range(n - leaf - 1):
            job.out[offset + j] = meets[job.start[leaf + 1 + j]]
        if job.y != NULL:
            sum_moments(
                job.y + offset, job.out + offset, n - leaf - 1,
                job.y_standard, job.z_standard, job.moments + 3 * leaf,
            )
    return 0


def distances(Merges merges, Crew crew, const double[::1] y=None, y_standard=None, z_standard=None):
    """Return the condensed distances z and, given y, the sums of y, y² and y·z.

    For those sums, each of y and z is first standardised by its (centre, scale).
    """
    cdef Py_ssize_t n = merges.n
    z, moments = np.empty(n * (n - 1) // 2), np.zeros((n, 3))
    parent_rows = np.empty(2 * n - 2, np.intp)
    parent_rows[merges.children] = np.arange(n - 1)[:, None]
    cdef const Py_ssize_t[::1] parent_row = parent_rows, start = merges.starts()
    cdef const Py_ssize_t[::1] leaves = merges.leaves()
    cdef double[::1] out = z, scratch = np.empty(crew.size * n)
    cdef double[:, ::1] moment = moments

    cdef Job job
    job.n, job.rows_per_task = n, max(2 * PAIRS_PER_TASK // n, LEAST_ROWS_PER_TASK)
    job.child, job.size, job.height = &merges.child[0, 0], &merges.size[0], &merges.height[0]
    job.parent_row, job.start, job.leaves = &parent_row[0], &start[0], &leaves[0]
    job.scratch, job.out, job.moments, job.y = &scratch[0], &out[0], &moment[0, 0], NULL
    if y is not None:
        job.y = &y[0]
        job.y_standard.centre, job.y_standard.scale = y_standard
        job.z_standard.centre, job.z_standard.scale = z_standard
    with nogil:
        crew.run(fill_rows, &job, (n - 1) // job.rows_per_task + 1)
    return z, moments.sum(axis=0)
