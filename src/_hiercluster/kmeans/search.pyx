# build: vectorised
"""The search for a row's nearest centre.

Its answer is defined by `squared_distance` in rows.pxd, with ties going to the first centre.
Every subclass gives that answer, only sooner.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int64_t
from libc.string cimport memset

from _hiercluster.compiler cimport prefetch
from _hiercluster.kmeans.rows cimport (
    DENSE_32,
    from_product,
    real,
    sparse_dot,
    squared_distance,
)
from _hiercluster.sums cimport dot

cdef enum:
    FEW_COLUMNS = 4
    LANES = 8
    STRIP = 16
    LOOK_AHEAD = 16
    COLUMNS_PER_TASK = 512

MOST_DIRECT_COLUMNS = FEW_COLUMNS


cdef class Search:
    """One distance at a time."""

    def __init__(self, Rows rows, Py_ssize_t k, int threads):
        self.rows = rows
        self.table = rows.table
        self.k = k
        self.space = Workspace()
        self.scratch_stride = (k // STRIP + 2) * STRIP
        self.scratch = <double*>self.space.empty(threads * self.scratch_stride, sizeof(double))

    cdef int load(self, const double* centres, Py_ssize_t n_searches, Crew crew) except -1 nogil:
        """Get ready to search for about `n_searches` rows. The centres must stay as they are."""
        self.centres = centres
        return 0

    cdef double* squared_distances(self, Py_ssize_t row, int worker) noexcept nogil:
        """To every centre, in the worker's scratch space."""
        cdef double* out = self.scratch + worker * self.scratch_stride
        cdef Py_ssize_t j
        for j in range(self.k):
            out[j] = squared_distance(&self.table, row, self.centres + j * self.table.d, 0)
        return out

    cdef void find(
        self, const Py_ssize_t* indices, Py_ssize_t count, Found* found, int worker
    ) noexcept nogil:
        """Search for 1 to PANEL_WIDTH rows."""
        cdef Py_ssize_t i, j, label
        cdef double nearest, second
        cdef const double* squared
        for i in range(count):
            squared = self.squared_distances(indices[i], worker)
            label, nearest, second = 0, INFINITY, INFINITY
            for j in range(self.k):
                if squared[j] < second:
                    if squared[j] < nearest:
                        label, nearest, second = j, squared[j], nearest
                    else:
                        second = squared[j]
            found.labels[i] = <int32_t>label
            found.margins[i] = margin_between(nearest, second)

    cdef Py_ssize_t task_rows(self, Py_ssize_t n, int threads) noexcept nogil:
        """Whole panels: enough work to be worth a thread, and little enough for Ctrl-C."""
        cdef Py_ssize_t work = (self.k + 8) * (self.rows.row_length + 4)
        cdef Py_ssize_t rows = max(n // (4 * threads), 100_000 // work)
        return (min(rows, 100_000_000 // work, 4095) // PANEL_WIDTH + 1) * PANEL_WIDTH


cdef inline double square(double x) noexcept nogil:
    return x * x


cdef inline void find_directly(
    const real* values, Py_ssize_t d, const Py_ssize_t* indices, Py_ssize_t count,
    const double* centres, Py_ssize_t k, Found* found,
) noexcept nogil:
    """`d` is a constant at each call. A lane is a row."""
    cdef double points[FEW_COLUMNS][PANEL_WIDTH]
    cdef double nearest[LANES]
    cdef double second[LANES]
    cdef int64_t label[LANES]
    cdef double squared
    cdef Py_ssize_t strip, first, i, j, c, n_strips = (count + LANES - 1) // LANES
    for i in range(count):
        for c in range(d):
            points[c][i] = values[indices[i] * d + c]
    for i in range(count, n_strips * LANES):
        for c in range(d):
            points[c][i] = 0
    for strip in range(n_strips):
        first = strip * LANES
        for i in range(LANES):
            nearest[i] = second[i] = INFINITY
            label[i] = 0
        for j in range(k):
            for i in range(LANES):
                squared = square(points[0][first + i] - centres[j * d])
                if d > 1:
                    squared += square(points[1][first + i] - centres[j * d + 1])
                if d > 2:
                    squared += square(points[2][first + i] - centres[j * d + 2])
                if d > 3:
                    squared += square(points[3][first + i] - centres[j * d + 3])
                rank_lane(squared, <int64_t>j, &nearest[i], &second[i], &label[i])
        for i in range(LANES):
            found.labels[first + i] = <int32_t>label[i]
            found.margins[first + i] = margin_between(nearest[i], second[i])


cdef void find_in_few_columns(
    const real* values, Py_ssize_t d, const Py_ssize_t* indices, Py_ssize_t count,
    const double* centres, Py_ssize_t k, Found* found,
) noexcept nogil:
    if d == 1:
        find_directly(values, 1, indices, count, centres, k, found)
    elif d == 2:
        find_directly(values, 2, indices, count, centres, k, found)
    elif d == 3:
        find_directly(values, 3, indices, count, centres, k, found)
    else:
        find_directly(values, FEW_COLUMNS, indices, count, centres, k, found)


@cython.final
cdef class DirectSearch(Search):
    """For dense rows of at most MOST_DIRECT_COLUMNS columns, where a filter would save nothing."""

    cdef void find(
        self, const Py_ssize_t* indices, Py_ssize_t count, Found* found, int worker
    ) noexcept nogil:
        cdef const void* values = self.table.values
        cdef Py_ssize_t d = self.table.d, k = self.k
        if self.table.storage == DENSE_32:
            find_in_few_columns(<const float*>values, d, indices, count, self.centres, k, found)
        else:
            find_in_few_columns(<const double*>values, d, indices, count, self.centres, k, found)


cdef inline void strip_products(
    const Table* table, Py_ssize_t row, const double* by_column, Py_ssize_t k, double* out
) noexcept nogil:
    """A sparse row times STRIP centres. Past the last centre, the results mean nothing."""
    cdef double sums[STRIP]
    cdef const double* column
    cdef double value
    cdef Py_ssize_t last = table.starts[table.n] - 1, place, j
    for j in range(STRIP):
        sums[j] = 0
    for place in range(table.starts[row], table.starts[row + 1]):
        column = by_column + table.columns[min(place + LOOK_AHEAD, last)] * k
        prefetch(column)
        prefetch(column + STRIP // 2)
        prefetch(column + STRIP - 1)
        column = by_column + table.columns[place] * k
        value = (<const double*>table.values)[place]
        for j in range(STRIP):
            sums[j] += value * column[j]
    for j in range(STRIP):
        out[j] = sums[j]


@cython.final
cdef class SparseSearch(Search):
    """Given enough rows, it lays the centres out by column: a value then meets all k at once."""

    cdef double* squared_norms
    cdef double* by_column
    cdef bint transposed

    def __init__(self, Rows rows, Py_ssize_t k, int threads):
        Search.__init__(self, rows, k, threads)
        self.squared_norms = self.space.full(k, 0)

    cdef int load(self, const double* centres, Py_ssize_t n_searches, Crew crew) except -1 nogil:
        cdef Py_ssize_t d = self.table.d
        self.centres = centres
        self.transposed = n_searches * self.rows.row_length > d // 2
        crew.run(measure_centre, <void*>self, self.k)
        if self.transposed:
            if self.by_column == NULL:
                with gil:
                    self.by_column = <double*>self.space.empty(self.k * d + STRIP, sizeof(double))
                memset(self.by_column + self.k * d, 0, STRIP * sizeof(double))
            crew.run(transpose_columns, <void*>self, (d - 1) // COLUMNS_PER_TASK + 1)
        return 0

    cdef double* squared_distances(self, Py_ssize_t row, int worker) noexcept nogil:
        cdef Table table = self.table
        cdef double* out = self.scratch + worker * self.scratch_stride
        cdef Py_ssize_t k = self.k, j
        cdef const double* squared_norms = self.squared_norms
        if self.transposed:
            for j in range((k + STRIP - 1) // STRIP):
                strip_products(&table, row, self.by_column + j * STRIP, k, out + j * STRIP)
        else:
            for j in range(k):
                out[j] = sparse_dot(&table, row, self.centres + j * table.d)
        cdef double own = table.squared_norms[row]
        for j in range(k):
            out[j] = from_product(own + squared_norms[j], out[j])
        return out


cdef int measure_centre(void* search, Py_ssize_t j, int worker) except -1 nogil:
    cdef Py_ssize_t d = (<SparseSearch>search).table.d
    cdef const double* centre = (<SparseSearch>search).centres + j * d
    (<SparseSearch>search).squared_norms[j] = dot(centre, centre, d)
    return 0


cdef int transpose_columns(void* search, Py_ssize_t task, int worker) except -1 nogil:
    cdef Py_ssize_t d = (<SparseSearch>search).table.d, k = (<SparseSearch>search).k, group, c, j
    cdef const double* centres = (<SparseSearch>search).centres
    cdef double* out = (<SparseSearch>search).by_column
    for group in range((k + 7) // 8):
        for c in range(task * COLUMNS_PER_TASK, min((task + 1) * COLUMNS_PER_TASK, d)):
            for j in range(8 * group, min(8 * group + 8, k)):
                out[c * k + j] = centres[j * d + c]
    return 0
