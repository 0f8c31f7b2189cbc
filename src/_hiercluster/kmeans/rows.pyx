# build: vectorised
"""A block of rows as the K-means kernels see it, and the simplest passes over it."""

cimport cython

import numpy as np

from _hiercluster.buffers cimport Workspace
from _hiercluster.crew cimport Crew
from _hiercluster.metrics.addresses cimport address_of
from _hiercluster.sums cimport dot

cdef enum:
    VALUES_PER_TASK = 1 << 15
    MOST_PARTIAL_SUMS = 32


@cython.final
cdef class Rows:
    """`data` is C-ordered float32 or float64, or CSR with checked indices and no repeated cell."""

    def __cinit__(self, data, weights=None):
        cdef Table* table = &self.table
        self.data, self.weights = data, weights
        table.n, table.d = data.shape
        if weights is not None:
            table.weights = <const double*>address_of(weights)
        if isinstance(data, np.ndarray):
            table.storage = DENSE_32 if data.itemsize == 4 else DENSE_64
            table.values = address_of(data)
            table.row_bytes = table.d * data.itemsize
            self.row_length = table.d
            return

        values = np.require(data.data, np.float64, ["C", "A"])
        columns = np.require(data.indices, np.int32, ["C", "A"])
        starts = np.require(data.indptr, np.intp, ["C", "A"])
        squared_norms = np.empty(table.n)
        self.arrays = [values, columns, starts, squared_norms]
        table.storage = SPARSE
        table.values = address_of(values)
        table.columns = <const int32_t*>address_of(columns)
        table.starts = <const Py_ssize_t*>address_of(starts)
        table.squared_norms = <const double*>address_of(squared_norms)
        self.row_length = table.starts[table.n] // max(table.n, 1) + 1
        cdef const double* row
        cdef Py_ssize_t i
        with nogil:
            for i in range(table.n):
                row = <const double*>table.values + table.starts[i]
                (<double*>table.squared_norms)[i] = dot(
                    row, row, table.starts[i + 1] - table.starts[i]
                )

    def __len__(self):
        return self.table.n


cdef struct Moments:
    const Table* table
    const double* anchor
    double* sums  # Per task, `stride` apart: the d sums, then the sum of squares.
    Py_ssize_t n_tasks, stride


cdef int add_moments(void* context, Py_ssize_t task, int worker) except -1 nogil:
    cdef Moments* job = <Moments*>context
    cdef Table table = job.table[0]
    cdef double* sums = job.sums + task * job.stride
    cdef double squares = 0
    cdef Py_ssize_t i
    for i in range(table.n * task // job.n_tasks, table.n * (task + 1) // job.n_tasks):
        squares += squared_distance(&table, i, job.anchor, 0)
        add_row(&table, i, 1, job.anchor, sums)
    sums[table.d] = squares
    return 0


def mean_and_variance(Rows rows, Crew crew):
    """The mean row and the mean squared distance from it, ignoring weights."""
    cdef Py_ssize_t n = rows.table.n, d = rows.table.d, task, c
    cdef Workspace space = Workspace()
    mean = np.zeros(d)
    cdef double* anchor = <double*>address_of(mean)
    cdef Py_ssize_t n_tasks = n * rows.row_length // max(VALUES_PER_TASK, 16 * d)
    cdef Moments job = Moments(
        &rows.table, anchor, NULL, min(n_tasks + 1, MOST_PARTIAL_SUMS), (d + 23) // 8 * 8
    )
    job.sums = <double*>space.zeros(job.n_tasks * job.stride, sizeof(double))
    with nogil:
        anchor_at(&rows.table, 0, anchor)
        crew.run(add_moments, &job, job.n_tasks)
        for task in range(1, job.n_tasks):
            for c in range(d + 1):
                job.sums[c] += job.sums[task * job.stride + c]
        for c in range(d + 1):
            job.sums[c] /= n
        for c in range(d):
            anchor[c] += job.sums[c]
    return mean, abs(job.sums[d] - dot(job.sums, job.sums, d))


cdef struct Errors:
    const Table* table
    const double* centres
    double* squared_norms
    const int32_t* labels
    double* out
    Py_ssize_t task_rows


cdef int measure_centre(void* context, Py_ssize_t task, int worker) except -1 nogil:
    cdef Errors* job = <Errors*>context
    cdef const double* centre = job.centres + task * job.table.d
    job.squared_norms[task] = dot(centre, centre, job.table.d)
    return 0


cdef int measure_errors(void* context, Py_ssize_t task, int worker) except -1 nogil:
    cdef Errors job = (<Errors*>context)[0]
    cdef Table table = job.table[0]
    cdef Py_ssize_t i, label
    for i in range(task * job.task_rows, min((task + 1) * job.task_rows, table.n)):
        label = job.labels[i]
        job.out[i] = squared_distance(
            &table, i, job.centres + label * table.d, job.squared_norms[label]
        )
    return 0


def squared_errors(Rows rows, centres, labels, Crew crew):
    """Each row's squared distance to its centre. Centres are float64 and labels int32."""
    cdef Py_ssize_t n = rows.table.n, k = len(centres)
    cdef Workspace space = Workspace()
    out = np.empty(n)
    cdef Errors job = Errors(
        &rows.table, <const double*>address_of(centres), space.full(k, 0),
        <const int32_t*>address_of(labels), <double*>address_of(out),
        VALUES_PER_TASK // rows.row_length + 1,
    )
    with nogil:
        if rows.table.storage == SPARSE:
            crew.run(measure_centre, &job, k)
        crew.run(measure_errors, &job, (n + job.task_rows - 1) // job.task_rows)
    return out
