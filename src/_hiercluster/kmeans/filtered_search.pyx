# build: vectorised
"""The search among dense centres behind a float32 product, whose error is bounded.

With h for half a squared norm, half a squared distance is h(x) + h(c) - x·c. Taking a little off
each h makes that a sure lower bound, and adding a little makes an upper one. A row is settled when
one centre's upper bound is below all other lower bounds; otherwise the contenders are measured.
"""

cimport cython
from libc.float cimport FLT_MAX
from libc.math cimport INFINITY, NAN, frexp, ldexp, sqrt, sqrtf
from libc.stdint cimport int32_t

from _hiercluster.compiler cimport VECTOR_BYTES
from _hiercluster.crew cimport Crew
from _hiercluster.kmeans.panels cimport pack_panel, pack_values
from _hiercluster.kmeans.rows cimport DENSE_32, Rows, dense_sum, squared_distance
from _hiercluster.kmeans.search cimport Found, Search, margin_between, rank_lane
from _hiercluster.metrics.products cimport PANEL_WIDTH, PRODUCT_ROWS, dot_products, product_error

cdef enum:
    CENTRES_AT_ONCE = 8 * PRODUCT_ROWS  # Their products stay in the first-level cache.
    LANES = VECTOR_BYTES // 2
    NORM_LANES = VECTOR_BYTES

cdef float UNDERFLOW = 1e-30

cdef struct Ranking:
    float least[PANEL_WIDTH]
    float second[PANEL_WIDTH]
    int32_t labels[PANEL_WIDTH]


cdef inline void rank(
    const float* products, const float* halves, int32_t start, int32_t stop, Ranking* ranking
) noexcept nogil:
    """Keep each row's two least values of h(c) - x·c."""
    cdef float least[LANES]
    cdef float second[LANES]
    cdef int32_t labels[LANES]
    cdef float value
    cdef Py_ssize_t strip, first, i
    cdef int32_t j
    for strip in range(PANEL_WIDTH // LANES):
        first = strip * LANES
        for i in range(LANES):
            least[i], second[i] = ranking.least[first + i], ranking.second[first + i]
            labels[i] = ranking.labels[first + i]
        for j in range(start, stop):
            for i in range(LANES):
                value = halves[j] - products[<Py_ssize_t>j * PANEL_WIDTH + first + i]
                rank_lane(value, j, &least[i], &second[i], &labels[i])
        for i in range(LANES):
            ranking.least[first + i], ranking.second[first + i] = least[i], second[i]
            ranking.labels[first + i] = labels[i]


cdef inline void half_squared_norms(const float* panel, Py_ssize_t d, float* out) noexcept nogil:
    cdef float sums[NORM_LANES]
    cdef const float* strip
    cdef Py_ssize_t first, c, i
    for first in range(PANEL_WIDTH // NORM_LANES):
        strip = panel + first * NORM_LANES
        for i in range(NORM_LANES):
            sums[i] = 0
        for c in range(d):
            for i in range(NORM_LANES):
                sums[i] += strip[c * PANEL_WIDTH + i] * strip[c * PANEL_WIDTH + i]
        for i in range(NORM_LANES):
            out[first * NORM_LANES + i] = sums[i] * <float>0.5


@cython.final
cdef class FilteredSearch(Search):
    cdef double* origin
    cdef double scale  # A power of two.
    cdef float* narrow_origin  # The same point, for float32 rows.
    cdef float error
    cdef float* narrow  # The centres, less the origin, scaled to a norm of at most 1.
    cdef float* halves  # h(c), less its share of the error.
    cdef float* slacks  # From a centre's lower bound to its upper.
    cdef float* buffers  # Per worker: a panel, then its products with the centres.

    def __init__(self, Rows rows, Py_ssize_t k, int threads):
        Search.__init__(self, rows, k, threads)
        cdef Py_ssize_t d = rows.table.d
        self.error = product_error(d + 8)
        self.origin = self.space.full(d, 0)
        self.narrow_origin = <float*>self.space.empty(d, sizeof(float))
        self.narrow = <float*>self.space.empty(k * d, sizeof(float))
        self.halves = <float*>self.space.empty(k, sizeof(float))
        self.slacks = <float*>self.space.empty(k, sizeof(float))
        self.buffers = <float*>self.space.empty(threads * (d + k) * PANEL_WIDTH, sizeof(float))

    cdef int load(self, const double* centres, Py_ssize_t n_searches, Crew crew) except -1 nogil:
        cdef Py_ssize_t k = self.k, d = self.table.d, j, c
        cdef double* origin = self.origin
        cdef double* squared_norms = self.scratch
        cdef float* narrow = self.narrow
        cdef double largest = 0, share = 1.0 / k, scale, half
        cdef int exponent
        self.centres = centres
        for c in range(d):
            origin[c] = 0
        for j in range(k):
            for c in range(d):
                origin[c] += share * centres[j * d + c]
        for c in range(d if self.table.storage == DENSE_32 else 0):
            self.narrow_origin[c] = <float>min(max(origin[c], -FLT_MAX), FLT_MAX)
            origin[c] = self.narrow_origin[c]
        for j in range(k):
            squared_norms[j] = dense_sum(centres + j * d, origin, NULL, d, True)
            largest = max(largest, squared_norms[j])
        frexp(sqrt(largest) if 1e-290 < largest < INFINITY else 1, &exponent)
        self.scale = scale = ldexp(1, -exponent)
        for j in range(k):
            for c in range(d):
                narrow[j * d + c] = <float>((centres[j * d + c] - origin[c]) * scale)
            half = 0.5 * squared_norms[j] * scale * scale
            self.halves[j] = <float>(half * (1.0 - self.error))
            self.slacks[j] = <float>(half * 2 * self.error + UNDERFLOW)
        return 0

    cdef void find(
        self, const Py_ssize_t* indices, Py_ssize_t count, Found* found, int worker
    ) noexcept nogil:
        cdef Py_ssize_t k = self.k, d = self.table.d, start = 0, stop, i
        cdef float* panel = self.buffers + worker * (d + k) * PANEL_WIDTH
        cdef float* products = panel + d * PANEL_WIDTH
        cdef Ranking ranking
        cdef float halves[PANEL_WIDTH]
        cdef float uppers[PANEL_WIDTH]
        cdef float error = self.error, floor = UNDERFLOW, lower
        cdef double unit = sqrt(2.0) / self.scale

        if self.table.storage == DENSE_32 and 1e-30 < self.scale < 1e30:
            # This too rounds only once, and spares widening.
            pack_values(
                <const float*>self.table.values, d, indices, count, self.narrow_origin,
                <float>self.scale, panel,
            )
        else:
            pack_panel(&self.table, indices, count, self.origin, self.scale, panel)
        half_squared_norms(panel, d, halves)
        for i in range(PANEL_WIDTH):
            ranking.least[i] = ranking.second[i] = INFINITY
            ranking.labels[i] = 0
        while start < k:
            stop = min(start + CENTRES_AT_ONCE, k)
            dot_products(
                self.narrow + start * d, stop - start, panel, 1, d,
                products + start * PANEL_WIDTH, PANEL_WIDTH,
            )
            rank(products, self.halves, start, stop, &ranking)
            start = stop

        for i in range(PANEL_WIDTH):
            uppers[i] = self.slacks[ranking.labels[i]]
        for i in range(PANEL_WIDTH):
            uppers[i] += ranking.least[i] + halves[i] * (1 + 2 * error)
            halves[i] = halves[i] * (1 - 2 * error) - floor
            lower = ranking.second[i] + halves[i]
            found.labels[i] = ranking.labels[i]
            found.margins[i] = unit * (
                sqrtf(lower if lower > 0 else 0) * <float>0.999999 - sqrtf(uppers[i])
            )
        for i in range(count):
            if not found.margins[i] > 0:
                self.settle(indices[i], products + i, halves[i], uppers[i], found, i)

    cdef void settle(
        self, Py_ssize_t row, const float* products, float half, float upper, Found* found,
        Py_ssize_t place,
    ) noexcept nogil:
        """Measure the centres that the filter leaves in doubt: all, if float32 overflowed."""
        cdef double nearest = INFINITY, second = INFINITY, squared
        cdef float lower, least_lower = INFINITY
        cdef Py_ssize_t j
        for j in range(self.k):
            lower = self.halves[j] - products[j * PANEL_WIDTH] + half
            if lower > upper:
                least_lower = min(least_lower, lower)
                continue
            squared = squared_distance(&self.table, row, self.centres + j * self.table.d, 0)
            second = min(second, max(nearest, squared))
            if squared < nearest:
                nearest = squared
                found.labels[place] = <int32_t>j
        second = min(second, 2 * least_lower / (self.scale * self.scale))
        found.margins[place] = margin_between(nearest, second) if nearest < INFINITY else NAN
