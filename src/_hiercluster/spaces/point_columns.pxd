# A few low-dimensional points, gathered axis by axis so that euclidean distances to them vectorise.
# Blocks need this many times a millisecond and without the GIL, which a Panel cannot offer.

cdef enum:
    COLUMN_LANES = 16


cdef inline Py_ssize_t padded(Py_ssize_t count) noexcept nogil:
    return (count + COLUMN_LANES - 1) // COLUMN_LANES * COLUMN_LANES


cdef inline void gather_columns(
    const double* X, Py_ssize_t d, const Py_ssize_t* points, Py_ssize_t count, double* columns
) noexcept nogil:
    """The last point fills the rest of its group of lanes."""
    cdef Py_ssize_t j, k
    cdef const double* row
    cdef double* column
    for j in range(padded(count)):
        row = X + points[min(j, count - 1)] * d
        column = columns + (j - j % COLUMN_LANES) * d + j % COLUMN_LANES
        for k in range(d):
            column[k * COLUMN_LANES] = row[k]


cdef inline void squared_distances(
    const double* point, const double* group, Py_ssize_t d, double* out
) noexcept nogil:
    """To one group of lanes, which starts at columns + first * d. The sums are SciPy's."""
    cdef double sums[COLUMN_LANES]
    cdef double gap
    cdef Py_ssize_t j, k
    for j in range(COLUMN_LANES):
        gap = point[0] - group[j]
        sums[j] = gap * gap
    for k in range(1, d):
        for j in range(COLUMN_LANES):
            gap = point[k] - group[k * COLUMN_LANES + j]
            sums[j] += gap * gap
    for j in range(COLUMN_LANES):
        out[j] = sums[j]
