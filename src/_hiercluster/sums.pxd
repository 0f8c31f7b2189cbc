# Sums in a fixed number of lanes: they vectorise, and give the same bits on every instruction set.

from cython cimport floating

cdef enum:
    SUM_LANES = 16


cdef inline double add_lanes(double total, const floating* lanes) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(SUM_LANES // 4):
        total += (lanes[j] + lanes[j + 8]) + (lanes[j + 4] + lanes[j + 12])
    return total


cdef inline double sum_of(const floating* values, Py_ssize_t count) noexcept nogil:
    cdef floating lanes[SUM_LANES]
    cdef double rest = 0
    cdef Py_ssize_t block, j
    for j in range(count - count % SUM_LANES, count):
        rest += values[j]
    if count < SUM_LANES:
        return rest
    for j in range(SUM_LANES):
        lanes[j] = 0
    for block in range(count // SUM_LANES):
        for j in range(SUM_LANES):
            lanes[j] += values[block * SUM_LANES + j]
    return add_lanes(rest, &lanes[0])


cdef inline double dot(const double* a, const double* b, Py_ssize_t count) noexcept nogil:
    cdef double lanes[SUM_LANES]
    cdef double rest = 0
    cdef Py_ssize_t block, j
    for j in range(SUM_LANES):
        lanes[j] = 0
    for block in range(count // SUM_LANES):
        for j in range(SUM_LANES):
            lanes[j] += a[block * SUM_LANES + j] * b[block * SUM_LANES + j]
    for j in range(count - count % SUM_LANES, count):
        rest += a[j] * b[j]
    return add_lanes(rest, &lanes[0])
