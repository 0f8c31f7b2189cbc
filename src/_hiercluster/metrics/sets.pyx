# build: vectorised
"""Boolean rows, packed into bits and counted."""

cimport cython
from libc.stdint cimport uint64_t

from _hiercluster.buffers cimport Workspace
from _hiercluster.compiler cimport VECTOR_BYTES
from _hiercluster.metrics.addresses cimport address_of
from _hiercluster.metrics.points cimport PANEL_STEP, Panel, Points

import numpy as np

cdef extern from * nogil:
    """
    #if defined(__POPCNT__) || (defined(__aarch64__) && !defined(_MSC_VER))
    #define HC_HAS_POPCOUNT 1
    #define hc_popcount(word) __builtin_popcountll(word)
    #else
    #define HC_HAS_POPCOUNT 0
    #define hc_popcount(word) 0
    #endif
    """
    enum: HAS_POPCOUNT "HC_HAS_POPCOUNT"
    int popcount "hc_popcount"(uint64_t word)

cdef enum:
    STRIP = PANEL_STEP  # In a strip, point j's word k is at [k * STRIP + j].
    # The counts that stay in registers. Only the widest vectors have a popcount of their own.
    LANES = 4 + (STRIP - 4) * (VECTOR_BYTES // 64)


cdef inline uint64_t count_bits(uint64_t word) noexcept nogil:
    if HAS_POPCOUNT:
        return popcount(word)
    word -= (word >> 1) & 0x5555555555555555ULL
    word = (word & 0x3333333333333333ULL) + ((word >> 2) & 0x3333333333333333ULL)
    word = (word + (word >> 4)) & 0x0F0F0F0F0F0F0F0FULL
    word += word >> 8
    word += word >> 16
    return (word + (word >> 32)) & 127


cdef inline double from_counts(
    SetMetric metric, double both, double size_a, double size_b, double d
) noexcept nogil:
    return set_distance(metric, both, size_a - both, size_b - both, d - size_a - size_b + both)


@cython.final
cdef class SetPoints(Points):
    """The columns where each row of a boolean table is true."""

    cdef object packed
    cdef Workspace memory
    cdef const uint64_t* words
    cdef double* sizes
    cdef Py_ssize_t d, n_words
    cdef SetMetric metric

    def __init__(self, truth, int metric):
        cdef Py_ssize_t i
        self.n, self.d = truth.shape
        self.n_words = (self.d + 63) // 64
        self.cost = 4 + 2 * self.n_words
        self.metric = <SetMetric>metric
        self.packed = np.zeros((self.n, self.n_words), np.uint64)
        self.packed.view(np.uint8)[:, :(self.d + 7) // 8] = np.packbits(truth, axis=1)
        self.words = <const uint64_t*>address_of(self.packed)
        self.memory = Workspace()
        self.sizes = <double*>self.memory.empty(self.n, sizeof(double))
        for i in range(self.n):
            self.sizes[i] = self.count_shared(i, i)

    cdef double count_shared(self, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
        cdef Py_ssize_t k, n_words = self.n_words
        cdef uint64_t count = 0
        for k in range(n_words):
            count += count_bits(self.words[i * n_words + k] & self.words[j * n_words + k])
        return count

    cdef double between(self, Py_ssize_t i, Py_ssize_t j) except? -1 nogil:
        return from_counts(
            self.metric, self.count_shared(i, j), self.sizes[i], self.sizes[j], self.d
        )

    cpdef Panel panel(self, const Py_ssize_t[::1] members):
        return SetPanel(self, members)

    cpdef Py_ssize_t panel_bytes(self, Py_ssize_t width) except -1:
        return (width + STRIP) * 8 * (self.n_words + 1)


@cython.final
cdef class SetPanel(Panel):
    cdef Workspace memory
    cdef uint64_t* strips
    cdef double* sizes

    def __init__(self, SetPoints points, const Py_ssize_t[::1] members):
        cdef Py_ssize_t n_words = points.n_words, j, k
        cdef uint64_t* column
        self.width = len(members)
        self.memory = Workspace()
        self.strips = <uint64_t*>self.memory.zeros((self.width + STRIP) * n_words, 8)
        self.sizes = <double*>self.memory.empty(self.width, sizeof(double))
        for j in range(self.width):
            self.sizes[j] = points.sizes[members[j]]
            column = self.strips + j // STRIP * STRIP * n_words + j % STRIP
            for k in range(n_words):
                column[k * STRIP] = points.words[members[j] * n_words + k]

    cdef int distances(
        self, Points points, const Py_ssize_t* rows, Py_ssize_t n_rows,
        Py_ssize_t start, Py_ssize_t stop, double* out, Py_ssize_t out_stride,
    ) except -1 nogil:
        cdef const uint64_t* words = (<SetPoints>points).words
        cdef Py_ssize_t n_words = (<SetPoints>points).n_words, left = start, i, j
        cdef SetMetric metric = (<SetPoints>points).metric
        cdef double d = (<SetPoints>points).d, size
        cdef double shared[STRIP]
        cdef const double* sizes
        cdef const uint64_t* strip
        cdef double* row
        while left < stop:
            sizes = self.sizes + left
            strip = self.strips + left * n_words
            for i in range(n_rows):
                count_strip(words + rows[i] * n_words, strip, n_words, shared)
                size = (<SetPoints>points).sizes[rows[i]]
                row = out + i * out_stride + left - start
                for j in range(min(<Py_ssize_t>STRIP, stop - left)):
                    row[j] = from_counts(metric, shared[j], size, sizes[j], d)
            left += STRIP
        return 0


cdef inline void count_strip(
    const uint64_t* row, const uint64_t* strip, Py_ssize_t n_words, double* shared
) noexcept nogil:
    cdef uint64_t counts[LANES]
    cdef Py_ssize_t part, j, k
    for part in range(STRIP // LANES):
        for j in range(LANES):
            counts[j] = 0
        for k in range(n_words):
            for j in range(LANES):
                counts[j] += count_bits(row[k] & strip[k * STRIP + part * LANES + j])
        for j in range(LANES):
            shared[part * LANES + j] = <long long>counts[j]
