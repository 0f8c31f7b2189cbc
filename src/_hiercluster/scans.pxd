# Searches along a row that vectorise on every instruction set. NaN is never found.

from cython cimport floating
from libc.math cimport INFINITY
from libc.stdint cimport uint32_t

cdef enum:
    SCAN_LANES = 16
    FLAGS = 32

cdef extern from *:
    """
    #define HC_4_BITS(i) 1u << (i), 2u << (i), 4u << (i), 8u << (i)
    #define HC_16_BITS(i) HC_4_BITS(i), HC_4_BITS(i + 4), HC_4_BITS(i + 8), HC_4_BITS(i + 12)
    static const unsigned HC_BITS[32] = {HC_16_BITS(0), HC_16_BITS(16)};
    """
    const uint32_t* BITS "HC_BITS"  # A table, since a shift by the lane vectorises only with AVX2.


cdef inline uint32_t flags_up_to(const floating* values, floating limit) noexcept nogil:
    """A bit for each of FLAGS values that is at most the limit."""
    cdef uint32_t flags = 0
    cdef Py_ssize_t j
    for j in range(FLAGS):
        flags |= BITS[j] & -<uint32_t>(values[j] <= limit)
    return flags


cdef inline Py_ssize_t row_stride(Py_ssize_t width) noexcept nogil:
    """Room for a scan's overshoot, in an odd number of cache lines so that columns spread out."""
    return (width + SCAN_LANES - 1) // SCAN_LANES * SCAN_LANES + 8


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
    cdef double value
    cdef Py_ssize_t first = start // SCAN_LANES, group, j
    if start >= stop:
        return INFINITY
    for j in range(SCAN_LANES):
        value = a[first * SCAN_LANES + j] + b[first * SCAN_LANES + j]
        lanes[j] = value if (j >= start - first * SCAN_LANES) & (value == value) else INFINITY
    for group in range(first + 1, (stop + SCAN_LANES - 1) // SCAN_LANES):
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
