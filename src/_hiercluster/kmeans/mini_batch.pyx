# build: vectorised
"""Mini-batch steps: each centre is the running mean of all the rows that it has won."""

cimport cython
from libc.math cimport sqrt
from libc.stdint cimport int32_t
from libc.string cimport memcpy

from _hiercluster.buffers cimport Workspace
from _hiercluster.crew cimport Crew
from _hiercluster.kmeans.assignment cimport assign, search_for
from _hiercluster.kmeans.rows cimport (
    SPARSE,
    Rows,
    Table,
    add_row,
    dense_sum,
    squared_distance,
    weight_of,
)
from _hiercluster.kmeans.search cimport Search
from _hiercluster.metrics.addresses cimport address_of
from _hiercluster.sums cimport dot

cdef enum:
    VALUES_PER_TASK = 1 << 13


@cython.final
cdef class RunningMeans:
    """Updates `centres` and `counts`, both float64, in place."""

    cdef Table table
    cdef Search search
    cdef Crew crew
    cdef Workspace space
    cdef readonly object centres, counts
    cdef bint spherical
    cdef Py_ssize_t k, n_tasks
    cdef double* points
    cdef double* won
    cdef double* previous  # One centre per worker.
    cdef double* errors  # These two are per cluster.
    cdef double* squared_shifts
    # The batch, listed by cluster: `first[j]`, then `following[that]`, and so on to -1.
    cdef const Py_ssize_t* batch
    cdef Py_ssize_t* first
    cdef Py_ssize_t* following

    def __cinit__(self, Rows rows, centres, counts, bint spherical, Crew crew):
        self.table, self.crew, self.spherical = rows.table, crew, spherical
        self.centres, self.counts, self.k = centres, counts, len(centres)
        self.search = search_for(rows, self.k, crew.size)
        self.space = Workspace()
        self.points = <double*>address_of(centres)
        self.won = <double*>address_of(counts)
        self.previous = <double*>self.space.empty(crew.size * rows.table.d, sizeof(double))
        self.errors = self.space.full(self.k, 0)
        self.squared_shifts = self.space.full(self.k, 0)
        self.first = self.space.indices(self.k, -1)

    def absorb(self, const Py_ssize_t[::1] batch):
        """Take in these rows. Return their inertia beforehand, and the summed squared shift."""
        cdef Py_ssize_t size = batch.shape[0], i, j
        cdef Workspace space = Workspace()
        cdef int32_t* labels = <int32_t*>space.empty(size, sizeof(int32_t))
        cdef double inertia = 0, shift = 0
        cdef Py_ssize_t work = size * self.search.rows.row_length + self.k * self.table.d
        self.batch = &batch[0]
        self.following = <Py_ssize_t*>space.empty(size, sizeof(Py_ssize_t))
        self.n_tasks = min(work // VALUES_PER_TASK + 1, self.k)
        with nogil:
            self.search.load(self.points, size, self.crew)
            assign(self.search, self.batch, size, labels, NULL, self.crew)
            for j in range(self.k):
                self.first[j] = -1
            for i in range(size - 1, -1, -1):
                self.following[i] = self.first[labels[i]]
                self.first[labels[i]] = i
            self.crew.run(update_clusters, <void*>self, self.n_tasks)
            for j in range(self.k):
                inertia += self.errors[j]
                shift += self.squared_shifts[j]
        return inertia, shift

    cdef void _update(self, Py_ssize_t j, double* previous) noexcept nogil:
        cdef Table table = self.table
        cdef Py_ssize_t d = table.d, i = self.first[j], row
        cdef double* centre = self.points + j * d
        cdef double count = self.won[j], error = 0, squared_norm = 0, weight
        self.errors[j] = self.squared_shifts[j] = 0
        while i >= 0:
            count += weight_of(&table, self.batch[i])
            i = self.following[i]
        if count == self.won[j]:
            return

        memcpy(previous, centre, d * sizeof(double))
        if table.storage == SPARSE:
            squared_norm = dot(previous, previous, d)
            multiply(centre, self.won[j] / count, d)
        i = self.first[j]
        while i >= 0:
            row = self.batch[i]
            weight = weight_of(&table, row)
            error += weight * squared_distance(&table, row, previous, squared_norm)
            add_row(&table, row, weight / count, previous, centre)
            i = self.following[i]
        if self.spherical:
            squared_norm = dot(centre, centre, d)
            if squared_norm > 0:
                multiply(centre, 1 / sqrt(squared_norm), d)
            else:
                memcpy(centre, previous, d * sizeof(double))
        self.won[j] = count
        self.errors[j] = error
        self.squared_shifts[j] = dense_sum(centre, previous, NULL, d, True)


cdef inline void multiply(double* values, double factor, Py_ssize_t d) noexcept nogil:
    cdef Py_ssize_t c
    for c in range(d):
        values[c] *= factor


cdef int update_clusters(void* means, Py_ssize_t task, int worker) except -1 nogil:
    cdef Py_ssize_t k = (<RunningMeans>means).k, n_tasks = (<RunningMeans>means).n_tasks, j
    cdef double* previous = (<RunningMeans>means).previous + worker * (<RunningMeans>means).table.d
    for j in range(k * task // n_tasks, k * (task + 1) // n_tasks):
        (<RunningMeans>means)._update(j, previous)
    return 0
