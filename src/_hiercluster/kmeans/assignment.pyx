# build: vectorised
"""Passes that take every row to the centres once."""

from libc.math cimport sqrt
from libc.stdint cimport int64_t

import numpy as np

from _hiercluster.kmeans.filtered_search import FilteredSearch
from _hiercluster.kmeans.search import MOST_DIRECT_COLUMNS, DirectSearch, SparseSearch

from _hiercluster.compiler cimport atomic_fetch_add
from _hiercluster.kmeans.rows cimport SPARSE
from _hiercluster.kmeans.search cimport Found
from _hiercluster.metrics.addresses cimport address_of
from _hiercluster.metrics.products cimport PANEL_WIDTH

cdef enum:
    FEW_ROWS = 8  # Too few to pay for a panel.


cdef Search search_for(Rows rows, Py_ssize_t k, int threads):
    if rows.table.storage == SPARSE:
        return SparseSearch(rows, k, threads)
    if rows.table.d <= MOST_DIRECT_COLUMNS:
        return DirectSearch(rows, k, threads)
    # Packing a panel takes as long as measuring a few centres outright, and more on long rows.
    cdef Py_ssize_t few_centres = 1 if rows.table.d < 64 else min(3 + rows.table.d // 512, 8)
    if rows.table.n <= FEW_ROWS or k <= few_centres:
        return Search(rows, k, threads)
    return FilteredSearch(rows, k, threads)


cdef struct Pass:
    void* search
    const Py_ssize_t* indices
    Py_ssize_t count, task_rows
    int32_t* labels
    double* out
    int64_t n_not_finite


cdef int assign_block(void* context, Py_ssize_t task, int worker) except -1 nogil:
    cdef Pass* job = <Pass*>context
    cdef Py_ssize_t start = task * job.task_rows, stop = min(start + job.task_rows, job.count)
    cdef const Py_ssize_t* indices = job.indices
    cdef Py_ssize_t rows[PANEL_WIDTH]
    cdef Py_ssize_t count, i, n_not_finite = 0
    cdef int32_t* labels = job.labels
    cdef double* margins = job.out
    cdef Found found
    while start < stop:
        count = min(stop - start, PANEL_WIDTH)
        for i in range(count):
            rows[i] = start + i if indices == NULL else indices[start + i]
        (<Search>job.search).find(rows, count, &found, worker)
        for i in range(count):
            labels[start + i] = found.labels[i]
            n_not_finite += found.margins[i] != found.margins[i]
        if margins != NULL:
            for i in range(count):
                margins[start + i] = found.margins[i]
        start += count
    if n_not_finite:
        atomic_fetch_add(&job.n_not_finite, n_not_finite)
    return 0


cdef Py_ssize_t assign(
    Search search, const Py_ssize_t* indices, Py_ssize_t count, int32_t* labels, double* margins,
    Crew crew,
) except -1 nogil:
    """Label the listed rows (NULL: the first `count`). Return how many are at no finite distance.

    `margins` may be NULL.
    """
    cdef Pass job = Pass(
        <void*>search, indices, count, search.task_rows(count, crew.size), labels, margins, 0
    )
    crew.run(assign_block, &job, (count + job.task_rows - 1) // job.task_rows)
    return job.n_not_finite


def nearest_centres(Rows rows, centres, Crew crew):
    """Each row's nearest centre, and whether all those distances are finite."""
    cdef Py_ssize_t n = rows.table.n, n_not_finite
    cdef Search search = search_for(rows, len(centres), crew.size)
    cdef const double* values = <const double*>address_of(centres)
    labels = np.empty(n, np.int32)
    cdef int32_t* out = <int32_t*>address_of(labels)
    with nogil:
        search.load(values, n, crew)
        n_not_finite = assign(search, NULL, n, out, NULL, crew)
    return labels, n_not_finite == 0


cdef int measure_block(void* context, Py_ssize_t task, int worker) except -1 nogil:
    cdef Pass* job = <Pass*>context
    cdef Py_ssize_t k = (<Search>job.search).k, i, j
    cdef double* out = job.out
    cdef const double* squared
    for i in range(task * job.task_rows, min((task + 1) * job.task_rows, job.count)):
        squared = (<Search>job.search).squared_distances(i, worker)
        for j in range(k):
            out[i * k + j] = sqrt(squared[j])
    return 0


def distances_to_centres(Rows rows, centres, Crew crew):
    cdef Py_ssize_t n = rows.table.n
    cdef Search search = search_for(rows, len(centres), crew.size)
    cdef const double* values = <const double*>address_of(centres)
    out = np.empty((n, len(centres)))
    cdef Pass job = Pass(
        <void*>search, NULL, n, search.task_rows(n, crew.size), NULL, <double*>address_of(out), 0
    )
    with nogil:
        search.load(values, n, crew)
        crew.run(measure_block, &job, (n + job.task_rows - 1) // job.task_rows)
    return out
