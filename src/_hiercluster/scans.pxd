# Searches along a row that vectorise on every instruction set. NaN is never found.

from libc.math cimport INFINITY

cdef enum:
    SCAN_LANES = 16


cdef inline double least_of_lanes(double* lanes) noexcept nogil:
    cdef Py_ssize_t j
    for j in range(8):
        lanes[j] = lanes[j + 8] if lanes[j + 8] < lanes[j] else lanes[j]
    for j in range(4):
        lanes[j] = lanes[j + 4] if lanes[j + 4] < lanes[j] else lanes[j]
    for j in range(2):
        lanes[j] = lanes[j + 2] if lanes[j + 2] < lanes[j] else lanes[j]
    return lanes[1] if lanes[1] < lanes[0] else lanes[0]


cdef inline double least_sum(
    const double* a, const double* b, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    """The least a[i] + b[i] from start to stop, where stop is rounded up to SCAN_LANES."""
    cdef double lanes[SCAN_LANES]
    cdef double value, least = INFINITY
    cdef Py_ssize_t group, j
    while start % SCAN_LANES and start < stop:
        value = a[start] + b[start]
        least = value if value < least else least
        start += 1
    if start >= stop:
        return least
    for j in range(SCAN_LANES):
        lanes[j] = least
    for group in range(start // SCAN_LANES, (stop + SCAN_LANES - 1) // SCAN_LANES):
        for j in range(SCAN_LANES):
            value = a[group * SCAN_LANES + j] + b[group * SCAN_LANES + j]
            lanes[j] = value if value < lanes[j] else lanes[j]
    return least_of_lanes(lanes)


cdef inline Py_ssize_t find_sum(
    const double* a, const double* b, Py_ssize_t start, double target
) noexcept nogil:
    """The first i from start on where a[i] + b[i] is the target that `least_sum` has found."""
    cdef Py_ssize_t group = start - start % SCAN_LANES, hits, j
    while True:
        hits = 0
        for j in range(SCAN_LANES):
            hits += a[group + j] + b[group + j] == target
        if hits:
            for j in range(max(group, start), group + SCAN_LANES):
                if a[j] + b[j] == target:
                    return j
        group += SCAN_LANES
