# Rows, dense or sparse, and the arithmetic that decides: float64, in an order that is the same on
# every instruction set. An `anchor` is a point near the row, subtracted first to keep the digits
# of data far from the origin. Sparse rows would fill up, so their anchor is always the origin.

from libc.stdint cimport int32_t

from _hiercluster.compiler cimport prefetch

cdef enum Storage:
    DENSE_32
    DENSE_64
    SPARSE

cdef struct Table:
    Storage storage
    Py_ssize_t n, d
    const void* values
    Py_ssize_t row_bytes  # 0 if sparse.
    const double* weights  # NULL means 1.
    # Sparse rows only. Their values are float64.
    const int32_t* columns
    const Py_ssize_t* starts
    const double* squared_norms

ctypedef fused real:
    float
    double


cdef class Rows:
    cdef Table table
    cdef readonly object data, weights
    cdef readonly Py_ssize_t row_length  # The values stored per row, rounded up.
    cdef list arrays


cdef inline double weight_of(const Table* table, Py_ssize_t i) noexcept nogil:
    return 1.0 if table.weights == NULL else table.weights[i]


cdef inline void prefetch_row(const Table* table, Py_ssize_t i) noexcept nogil:
    """Ask for the start of a dense row. The processor follows a long one by itself.

    Keep this tiny: GCC drops a function that only prefetches, unless it inlines it at once.
    """
    cdef const char* row = <const char*>table.values + i * table.row_bytes
    prefetch(row)
    prefetch(row + 64)
    prefetch(row + 127)


cdef inline double term(
    double x, const double* direction, Py_ssize_t c, bint square
) noexcept nogil:
    return x * (x if square else direction[c])


cdef inline double sum_in_lanes(
    const real* x, const double* anchor, const double* direction, Py_ssize_t d, bint square,
    Py_ssize_t lanes,
) noexcept nogil:
    """The terms that fill whole blocks of `lanes`, which is the constant 8 or 16."""
    cdef double sums[16]
    cdef Py_ssize_t block, c, j
    for j in range(lanes):
        sums[j] = 0
    for block in range(d // lanes):
        c = block * lanes
        for j in range(lanes):
            sums[j] += term(x[c + j] - anchor[c + j], direction, c + j, square)
    for j in range(lanes - 8):
        sums[j] += sums[j + 8]
    return ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]))


cdef inline double dense_sum(
    const real* x, const double* anchor, const double* direction, Py_ssize_t d, bint square
) noexcept nogil:
    """(x - anchor)·direction, or |x - anchor|² if `square`. Fewer than 8 terms add in order."""
    cdef double total = 0
    cdef Py_ssize_t c = 0, _
    if d >= 32:
        total, c = sum_in_lanes(x, anchor, direction, d, square, 16), d - d % 16
    elif d >= 8:
        total, c = sum_in_lanes(x, anchor, direction, d, square, 8), d - d % 8
    for _ in range(15):  # The early exit keeps this from being vectorised at a loss.
        if c == d:
            break
        total += term(x[c] - anchor[c], direction, c, square)
        c += 1
    return total


cdef inline double sparse_dot(const Table* table, Py_ssize_t i, const double* dense) noexcept nogil:
    cdef const double* values = <const double*>table.values
    cdef double total = 0
    cdef Py_ssize_t place
    for place in range(table.starts[i], table.starts[i + 1]):
        total += values[place] * dense[table.columns[place]]
    return total


cdef inline double from_product(double squared_norms, double product) noexcept nogil:
    """|x|² + |c|² - 2 x·c, or 0 where only round-off is left."""
    cdef double squared = squared_norms - 2 * product
    return 0 if squared < 1e-14 * squared_norms else squared


cdef inline double squared_distance(
    const Table* table, Py_ssize_t i, const double* point, double squared_norm
) noexcept nogil:
    """From row i to a point. Only sparse rows need the point's `squared_norm`."""
    cdef Py_ssize_t d = table.d
    if table.storage == DENSE_64:
        return dense_sum(<const double*>table.values + i * d, point, NULL, d, True)
    if table.storage == DENSE_32:
        return dense_sum(<const float*>table.values + i * d, point, NULL, d, True)
    return from_product(table.squared_norms[i] + squared_norm, sparse_dot(table, i, point))


cdef inline double projection(
    const Table* table, Py_ssize_t i, const double* anchor, const double* direction
) noexcept nogil:
    """(row i - anchor)·direction."""
    cdef Py_ssize_t d = table.d
    if table.storage == DENSE_64:
        return dense_sum(<const double*>table.values + i * d, anchor, direction, d, False)
    if table.storage == DENSE_32:
        return dense_sum(<const float*>table.values + i * d, anchor, direction, d, False)
    return sparse_dot(table, i, direction)


cdef inline void dense_add(
    const real* x, double weight, const double* anchor, double* sums, Py_ssize_t d
) noexcept nogil:
    cdef Py_ssize_t c
    if d > 3:
        for c in range(d):
            sums[c] += weight * (x[c] - anchor[c])
        return
    for c in range(3):  # Too short to pay for the vector loop's checks.
        if c < d:
            sums[c] += weight * (x[c] - anchor[c])


cdef inline void add_row(
    const Table* table, Py_ssize_t i, double weight, const double* anchor, double* sums
) noexcept nogil:
    """sums += weight·(row i - anchor)."""
    cdef Py_ssize_t d = table.d, place
    if table.storage == DENSE_64:
        dense_add(<const double*>table.values + i * d, weight, anchor, sums, d)
    elif table.storage == DENSE_32:
        dense_add(<const float*>table.values + i * d, weight, anchor, sums, d)
    else:
        for place in range(table.starts[i], table.starts[i + 1]):
            sums[table.columns[place]] += weight * (<const double*>table.values)[place]


cdef inline void anchor_at(const Table* table, Py_ssize_t i, double* anchor) noexcept nogil:
    """Copy a dense row. A sparse row's anchor is left alone, and should hold zeros."""
    cdef Py_ssize_t d = table.d, c
    if table.storage == DENSE_64:
        for c in range(d):
            anchor[c] = (<const double*>table.values)[i * d + c]
    elif table.storage == DENSE_32:
        for c in range(d):
            anchor[c] = (<const float*>table.values)[i * d + c]
