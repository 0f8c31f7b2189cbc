# build: vectorised
"""Observations in float32, moved and scaled so that their products bound their distances."""

cimport cython
from cython cimport floating
from libc.math cimport fabs, frexp, ldexp, sqrt
from libc.stdint cimport int64_t

import numpy as np

from _hiercluster.crew cimport Crew
from _hiercluster.keys cimport key_of, value_of
from _hiercluster.metrics.addresses cimport address_of
from _hiercluster.metrics.products cimport PANEL_WIDTH, packed_point, product_error
from _hiercluster.squares cimport SIDE, turn_into
from _hiercluster.sums cimport dot

FILTERED_METRICS = ("euclidean", "sqeuclidean", "cosine", "correlation")

cdef enum:
    PADDING = 16  # Between the workers' rows.
    SAMPLE = 15  # Rows whose median is the centre. One wild row would drag a mean away.
    TASK_CELLS = 1 << 15

cdef struct Job:
    void* owner
    const void* X
    bint is_float32, normalises_rows
    const double* row_means  # Or NULL.
    Py_ssize_t n, d, task_rows
    const double* centre
    double scale
    double* scratch  # A row per worker.
    double* reach  # Per task, the farthest that a coordinate lies from the centre's.


@cython.final
cdef class FilterRows:
    """X is C-ordered float32 or float64; `metric` is one of FILTERED_METRICS.

    With `n_axes`, only the first so many coordinates are kept, and only the lower bound holds.
    """

    def __init__(self, X, str metric, Crew crew not None, n_axes=None):
        cdef Py_ssize_t n = X.shape[0], d = X.shape[1], i
        cdef Job job
        job.owner, job.X, job.is_float32 = <void*>self, address_of(X), X.itemsize == 4
        means = X.mean(axis=1, dtype=np.float64) if metric == "correlation" else None
        job.row_means = NULL
        if means is not None:
            job.row_means = <const double*>address_of(means)
        job.normalises_rows = metric in ("cosine", "correlation")
        job.n, job.d, job.task_rows = n, d, TASK_CELLS // d + 1
        cdef Py_ssize_t n_tasks = (n + job.task_rows - 1) // job.task_rows

        sample = np.empty((SAMPLE, d))
        cdef double[:, ::1] sampled = sample
        for i in range(SAMPLE):
            load(&job, i * n // SAMPLE, &sampled[i, 0])
        sample.sort(axis=0)
        cdef double[:, ::1] scratch = np.empty((crew.size, d + PADDING))
        cdef double[::1] reach = np.empty(n_tasks)
        job.centre, job.scratch, job.reach = &sampled[SAMPLE // 2, 0], &scratch[0, 0], &reach[0]

        cdef int exponent
        self.absolute_error = ldexp(d, -120)  # Underflow in float32.
        if job.normalises_rows:
            job.scale, self.unit = 0.5, 0.5
            self.absolute_error += ldexp(d + 8, -51)
        else:
            with nogil:
                crew.run(measure_rows, &job, n_tasks)
            frexp(max(reach), &exponent)
            job.scale = ldexp(1, -max(exponent, -500))
            self.unit = job.scale * job.scale
            self.absolute_error += ldexp(d * self.unit, -1074)  # Underflow in float64.
        self.relative_error = product_error(d + 16)
        self.n, self.d, self.centre, self.scale = n, n_axes or d, sample[SAMPLE // 2], job.scale
        self.rows = np.empty((n, self.d), np.float32)
        self.lower_norms, self.upper_norms = np.empty((2, n), np.float32)
        with nogil:
            crew.run(store_rows, &job, n_tasks)

    cdef void store(self, Py_ssize_t i, const double* row) noexcept nogil:
        """Replace a row with one in the same frame, such as a mean of rows."""
        cdef float* stored = &self.rows[i, 0]
        cdef Py_ssize_t k, d = self.d
        for k in range(d):
            stored[k] = <float>row[k]
        cdef double norm = dot(row, row, d)
        cdef double error = norm * self.relative_error + self.absolute_error
        self.lower_norms[i], self.upper_norms[i] = <float>(norm - error), <float>(norm + error)

    cdef void pack(self, const Py_ssize_t* members, Py_ssize_t count, float* panels) noexcept nogil:
        """Write these rows as whole panels; the last one fills the unused places."""
        cdef const float* rows[SIDE]
        cdef Py_ssize_t d = self.d, group, first, j
        cdef float* corner
        for group in range((count + PANEL_WIDTH - 1) // PANEL_WIDTH * (PANEL_WIDTH // SIDE)):
            for j in range(SIDE):
                rows[j] = &self.rows[members[min(group * SIDE + j, count - 1)], 0]
            corner = packed_point(panels, group * SIDE, d)
            for first in range(d // SIDE):
                turn_into(&rows[0], first * SIDE, SIDE, corner, PANEL_WIDTH)
            for first in range(d - d % SIDE, d):
                turn_into(&rows[0], first, 1, corner, PANEL_WIDTH)


cdef int measure_rows(void* context, Py_ssize_t task, int worker) except -1 nogil:
    cdef Job* job = <Job*>context
    cdef Py_ssize_t d = job.d, i, k
    cdef double* row = job.scratch + worker * (d + PADDING)
    cdef int64_t reach = 0
    for i in range(task * job.task_rows, min((task + 1) * job.task_rows, job.n)):
        load(job, i, row)
        for k in range(d):
            reach = max(reach, key_of(fabs(row[k] - job.centre[k])))
    job.reach[task] = value_of(reach)
    return 0


cdef int store_rows(void* context, Py_ssize_t task, int worker) except -1 nogil:
    cdef Job* job = <Job*>context
    cdef Py_ssize_t d = job.d, i, k
    cdef double* row = job.scratch + worker * (d + PADDING)
    cdef double scale = job.scale
    for i in range(task * job.task_rows, min((task + 1) * job.task_rows, job.n)):
        load(job, i, row)
        for k in range(d):
            row[k] = (row[k] - job.centre[k]) * scale
        (<FilterRows>job.owner).store(i, row)
    return 0


cdef void load(const Job* job, Py_ssize_t i, double* row) noexcept nogil:
    """Write the point whose euclidean distances are the metric's."""
    cdef Py_ssize_t d = job.d, k
    cdef double mean, factor
    if job.is_float32:
        widen(<const float*>job.X + i * d, d, row)
    else:
        widen(<const double*>job.X + i * d, d, row)
    if job.row_means != NULL:
        mean = job.row_means[i]
        for k in range(d):
            row[k] -= mean
    if job.normalises_rows:
        factor = 1 / sqrt(dot(row, row, d))
        for k in range(d):
            row[k] *= factor


cdef inline void widen(const floating* cells, Py_ssize_t d, double* row) noexcept nogil:
    cdef Py_ssize_t k
    for k in range(d):
        row[k] = cells[k]
