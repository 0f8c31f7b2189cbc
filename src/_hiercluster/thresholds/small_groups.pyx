# build: vectorised
"""Threshold cuts of many small groups at once, each by merging its closest pair until done."""

from libc.math cimport INFINITY
from libc.stdint cimport INT64_MAX, int64_t

from _hiercluster.buffers cimport Workspace
from _hiercluster.crew cimport Crew
from _hiercluster.keys cimport key_of, value_of
from _hiercluster.linkage.formulas cimport Method, merge_rows
from _hiercluster.metrics.points cimport Points

cdef enum:
    MOST = 128
    TASK_GROUPS = 32

MOST_MEMBERS = MOST

cdef struct Job:
    void* points
    Method method
    double threshold
    const Py_ssize_t* members
    const Py_ssize_t* starts
    const Py_ssize_t* sizes
    Py_ssize_t n_groups
    Py_ssize_t* leaders
    double* matrices  # One per worker.


def cut_groups(
    Points points not None, const Py_ssize_t[::1] members, const Py_ssize_t[::1] starts,
    const Py_ssize_t[::1] sizes, int method, double threshold, Py_ssize_t[::1] leaders,
    Crew crew not None,
):
    """Give each member of a group the first member of its cluster as its leader.

    Group g is `sizes[g]` ascending members, from `starts[g]`. The method must be reducible.
    """
    if starts.shape[0] == 0:
        return
    cdef Workspace workspace = Workspace()
    cdef Job job = Job(
        <void*>points, <Method>method, threshold, &members[0], &starts[0], &sizes[0],
        starts.shape[0], &leaders[0],
        <double*>workspace.empty(crew.size * MOST * MOST, sizeof(double)),
    )
    with nogil:
        crew.run(cut_some, &job, (job.n_groups - 1) // TASK_GROUPS + 1)


cdef int cut_some(void* context, Py_ssize_t task, int worker) except -1 nogil:
    cdef Job* job = <Job*>context
    cdef Py_ssize_t group
    for group in range(task * TASK_GROUPS, min((task + 1) * TASK_GROUPS, job.n_groups)):
        cut_group(
            job, job.members + job.starts[group], job.sizes[group],
            job.matrices + worker * MOST * MOST,
        )
    return 0


cdef int cut_group(
    const Job* job, const Py_ssize_t* members, Py_ssize_t n, double* matrix
) except -1 nogil:
    cdef double size[MOST]
    cdef Py_ssize_t leader[MOST]
    cdef int64_t least[MOST]  # Per row, at most the key of its least distance.
    cdef Py_ssize_t a, b, i
    cdef int64_t key
    for a in range(n):
        size[a], leader[a], matrix[a * n + a] = 1, a, INFINITY
        for b in range(a):
            matrix[a * n + b] = (<Points>job.points).between(members[b], members[a])
            matrix[b * n + a] = matrix[a * n + b]
    for a in range(n):
        least[a] = least_key(matrix + a * n, n)
    while True:
        key, a = INT64_MAX, 0
        for i in range(n):
            key = min(key, least[i])
        if not value_of(key) <= job.threshold:
            break
        while least[a] != key:
            a += 1
        least[a] = least_key(matrix + a * n, n)
        if least[a] != key:
            continue
        b = 0
        while key_of(matrix[a * n + b]) != key:
            b += 1
        a, b = min(a, b), max(a, b)
        merge_rows(
            job.method, matrix + b * n, matrix + a * n, value_of(key), size[b], size[a], size, n
        )
        matrix[a * n + a] = matrix[a * n + b] = INFINITY
        for i in range(n):
            matrix[i * n + a], matrix[i * n + b] = matrix[a * n + i], INFINITY
        size[a] += size[b]
        leader[b], least[b] = a, INT64_MAX
    for a in range(n):
        leader[a] = leader[leader[a]]
        job.leaders[members[a]] = members[leader[a]]
    return 0


cdef inline int64_t least_key(const double* values, Py_ssize_t count) noexcept nogil:
    cdef int64_t key = INT64_MAX
    cdef Py_ssize_t i
    for i in range(count):
        key = min(key, key_of(values[i]))
    return key
