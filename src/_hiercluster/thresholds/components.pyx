# build: vectorised
"""The connected components of the pairs within a threshold, without storing the pairs."""

import numpy as np

from _hiercluster.crew cimport Crew
from _hiercluster.linkage.union_find cimport find_root
from _hiercluster.neighbors.screens cimport SCREEN_COLUMNS, SCREEN_ROWS, Screen

cdef enum:
    TASK_ROWS = 20 * SCREEN_ROWS

cdef struct Job:
    void* screen
    double threshold
    float limit
    const Py_ssize_t* points
    Py_ssize_t n, n_rows, first_column
    Py_ssize_t top, first_block  # Of the tasks in hand.
    Py_ssize_t* parents  # Each worker has its own sets, so that none needs a lock.


def link_within(Screen screen not None, double threshold, Crew crew not None, split=None):
    """Edges that connect the same points as all the pairs within the threshold do.

    With `split`, only pairs of a point before it and a point from it on need count.
    """
    cdef Py_ssize_t n = screen.points.n, n_blocks = (n - 1) // SCREEN_COLUMNS + 1
    everyone = np.arange(n)
    parents = np.tile(everyone, (crew.size, 1))
    cdef const Py_ssize_t[::1] points = everyone
    cdef Py_ssize_t[:, ::1] parent = parents
    cdef Job job = Job(
        <void*>screen, threshold, screen.limit_for(threshold), &points[0], n, split or n,
        split or 0, 0, 0, &parent[0, 0],
    )
    screen.choose_columns(points)
    with nogil:
        while job.top < job.n_rows:
            job.first_block = max(job.top, job.first_column) // SCREEN_COLUMNS
            crew.progress = 1 - (1 - job.top / <double>n) ** 2
            crew.run(link_block, &job, n_blocks - job.first_block)
            job.top += TASK_ROWS
    workers, children = np.nonzero(parents != everyone)
    return np.stack([children, parents[workers, children]], axis=1)


cdef int link_block(void* context, Py_ssize_t task, int worker) except -1 nogil:
    cdef Job* job = <Job*>context
    cdef float bounds[SCREEN_ROWS * SCREEN_COLUMNS]
    cdef Py_ssize_t* parent = job.parents + worker * job.n
    cdef Py_ssize_t start = (job.first_block + task) * SCREEN_COLUMNS, top = job.top, height, i
    cdef Py_ssize_t stop = min(start + SCREEN_COLUMNS, job.n)
    cdef Py_ssize_t bottom = min(top + TASK_ROWS, job.n_rows, stop)
    # Pairs that are already connected are skipped, unless one might be undefined.
    cdef Py_ssize_t root = common_root(parent, start, stop) if (<Screen>job.screen).is_rough else -1
    while top < bottom:
        height = min(<Py_ssize_t>SCREEN_ROWS, bottom - top)
        if root < 0 or common_root(parent, top, top + height) != find_root(parent, root):
            (<Screen>job.screen).bounds(job.points + top, height, start, stop, bounds, worker)
            if count_within(bounds, height * SCREEN_COLUMNS, job.limit):
                for i in range(height):
                    link_row(job, parent, top + i, start, bounds + i * SCREEN_COLUMNS)
        top += height
    return 0


cdef inline int link_row(
    const Job* job, Py_ssize_t* parent, Py_ssize_t row, Py_ssize_t start, const float* bounds
) except -1 nogil:
    cdef Py_ssize_t column, a, b
    if not count_within(bounds, SCREEN_COLUMNS, job.limit):
        return 0
    a = find_root(parent, row)
    for column in range(max(start, row + 1), min(start + SCREEN_COLUMNS, job.n)):
        if bounds[column - start] <= job.limit:
            b = find_root(parent, column)
            if a != b and (<Screen>job.screen).points.between(row, column) <= job.threshold:
                parent[max(a, b)] = min(a, b)
                a = min(a, b)
    return 0


cdef inline int count_within(const float* bounds, Py_ssize_t size, float limit) noexcept nogil:
    cdef int count = 0
    cdef Py_ssize_t j
    for j in range(size):
        count += bounds[j] <= limit
    return count


cdef inline Py_ssize_t common_root(
    Py_ssize_t* parent, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    """The root of these points if they have one, or -1."""
    cdef Py_ssize_t root = find_root(parent, start), point
    for point in range(start + 1, stop):
        if find_root(parent, point) != root:
            return -1
    return root
