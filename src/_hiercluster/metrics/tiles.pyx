# build: vectorised
"""The loops behind every formula. Each vector lane holds one pair's left-to-right sum."""

from libc.math cimport fma

from _hiercluster.compiler cimport VECTOR_REGISTERS, prefetch
from _hiercluster.metrics.formulas cimport (
    DOUBTFUL,
    MOST_SUMS,
    Formula,
    Pair,
    accumulate,
    accumulate_gap,
    cell,
    count_phases,
    count_sums,
    finish,
    may_doubt,
    recompute,
)

cdef extern from *:
    """
    #ifdef __FMA__
    #define HC_HAS_FMA 1
    #else
    #define HC_HAS_FMA 0
    #endif
    """
    enum: HAS_FMA "HC_HAS_FMA"

cdef double MINUS_ONE = -1

ctypedef fused Cell:
    float
    double

cdef enum:
    TILE_ROWS = VECTOR_REGISTERS // 8  # With one sum a pair, a tile fills half of the registers.
    TILE = TILE_ROWS * STRIP
    # So many rows, over so many coordinates, meet a strip while it is in the nearest cache.
    GROUP = 32
    DEPTH = 128
    AHEAD = 16  # Coordinates that are fetched before they are needed.
    PARTIALS = 8192  # Sums that wait for the next coordinates.
    PANEL_CELLS = 1 << 16  # The part of a panel that stays cached while all rows pass.

# A group of rows against a run of strips, over one stretch of coordinates.
cdef struct Pass:
    const double* rows  # DEPTH apart
    const Column* columns
    double p
    double minus_one  # Hidden from the compiler, which would turn the product back into a - b.
    Py_ssize_t n_rows, depth, span
    bint resume


cdef inline Py_ssize_t plane_size(Formula* tag) noexcept nogil:
    """How far apart a pair's sums lie among the partials."""
    return PARTIALS // (count_sums(tag) * count_phases(tag))


cdef inline double subtract(double a, double b, bint multiply, double minus_one) noexcept nogil:
    """The bits are the same either way. Where adders are the bottleneck, multipliers can help."""
    return fma(b, minus_one, a) if HAS_FMA and multiply else a - b


cdef inline void tile(
    Formula* tag, const Pass* work, const double* rows, int n_rows, const Cell* strip,
    double* partials,
) noexcept nogil:
    """`n_rows` is a constant at each call, so that the sums stay in registers."""
    cdef double sums[MOST_SUMS * TILE]
    cdef Py_ssize_t phase, s, i, j, k, step, span = work.span, phases = count_phases(tag)
    cdef const Column* columns = work.columns
    cdef double a, b, p = work.p, minus_one = work.minus_one
    for phase in range(phases):
        for s in range(count_sums(tag)):
            for i in range(n_rows):
                for j in range(STRIP):
                    sums[s * TILE + i * STRIP + j] = (
                        partials[s * plane_size(tag) + i * span + j] if work.resume else 0
                    )
        for step in range(work.depth // phases):
            k = step * phases + phase
            for j in range(STRIP * sizeof(Cell) // 64):
                prefetch(<const char*>(strip + (k + AHEAD) * STRIP) + 64 * j)
            for j in range(STRIP):
                for i in range(n_rows):
                    a, b = rows[i * DEPTH + k], strip[k * STRIP + j]
                    accumulate_gap(
                        tag, a, b, subtract(a, b, i % 2, minus_one), columns[k], p,
                        &sums[i * STRIP + j], TILE,
                    )
        for s in range(count_sums(tag)):
            for i in range(n_rows):
                for j in range(STRIP):
                    partials[s * plane_size(tag) + i * span + j] = sums[s * TILE + i * STRIP + j]
        partials += plane_size(tag)


cdef inline double* on_cache_line(double* buffer) noexcept nogil:
    return buffer + (-<size_t>buffer % 64) // sizeof(double)


cdef void sweep(
    Formula* tag, const Pass* work, const double* strip, double* partials
) noexcept nogil:
    cdef int tall = max(TILE_ROWS // count_sums(tag), 1)
    cdef Py_ssize_t i = 0
    while tall > 1 and i + tall <= work.n_rows:
        tile(tag, work, work.rows + i * DEPTH, tall, strip, partials + i * work.span)
        i += tall
    while i < work.n_rows:
        tile(tag, work, work.rows + i * DEPTH, 1, strip, partials + i * work.span)
        i += 1


cdef void sweep_float32(
    Formula* tag, const Pass* work, const float* strip, double* partials
) noexcept nogil:
    """One row widens the cells as it loads them. Several share a widened copy."""
    cdef double buffer[DEPTH * STRIP + 8]
    cdef double* widened = on_cache_line(buffer)
    cdef Py_ssize_t k
    if work.n_rows == 1:
        tile(tag, work, work.rows, 1, strip, partials)
    else:
        for k in range(work.depth * STRIP):
            widened[k] = strip[k]
        sweep(tag, work, widened, partials)


cdef void stage(const Block* block, Py_ssize_t first, Py_ssize_t depth, double* to) noexcept nogil:
    """Gather a stretch of each row, as doubles."""
    cdef Py_ssize_t i, k
    cdef const char* row
    cdef double offset
    for i in range(block.n_rows):
        row = row_of(block.table, block.rows[i])
        offset = offset_of(block.table, block.rows[i])
        if block.table.is_float32:
            for k in range(depth):
                to[i * DEPTH + k] = cell(row, True, first + k) - offset
        else:
            for k in range(depth):
                to[i * DEPTH + k] = cell(row, False, first + k) - offset


cdef inline double recompute_rows(
    Formula* tag, const Table* a, Py_ssize_t i, const Table* b, Py_ssize_t j
) noexcept nogil:
    cdef Pair pair = Pair(row_of(a, i), row_of(b, j), a.is_float32, b.is_float32, b.columns, b.d)
    return recompute(tag, &pair, b.p)


cdef inline void finish_row(
    Formula* tag, const Table* table, Py_ssize_t row, const Strips* strips, Py_ssize_t start,
    Py_ssize_t count, const double* sums, double* out,
) noexcept nogil:
    cdef Note note = note_of(table, row)
    cdef const double* sizes = strips.sizes + start
    cdef const double* lasts = strips.lasts + start
    cdef double p = table.p
    cdef Py_ssize_t j, apart = plane_size(tag)
    for j in range(count):
        out[j] = finish(tag, sums + j, apart, note, Note(sizes[j], lasts[j]), p)
    if may_doubt(tag):
        for j in range(count):
            if out[j] == DOUBTFUL:
                out[j] = recompute_rows(tag, table, row, strips.table, strips.members[start + j])


cdef void group_loop(Formula* tag, const Strips* strips, const Block* group) noexcept nogil:
    cdef double row_buffer[GROUP * DEPTH + 8]
    cdef double partial_buffer[PARTIALS + 8]
    cdef double* rows = on_cache_line(row_buffer)
    cdef double* partials = on_cache_line(partial_buffer)
    cdef double* sums
    cdef Py_ssize_t d = group.table.d, start = group.start, first, count, corner, i
    cdef Py_ssize_t widest = min(plane_size(tag) // group.n_rows, 256) // STRIP * STRIP
    cdef Pass work = Pass(rows, NULL, group.table.p, MINUS_ONE, group.n_rows, 0, 0, False)
    while start < group.stop:
        count = min(widest, group.stop - start)
        work.span = (count + STRIP - 1) // STRIP * STRIP
        first = 0
        while first == 0 or first < d:
            work.depth = min(<Py_ssize_t>DEPTH, d - first)
            work.columns = group.table.columns + first
            work.resume = first > 0
            if d > DEPTH or start == group.start:
                stage(group, first, work.depth, rows)
            for i in range(work.span // STRIP):
                corner = (start + i * STRIP) * d + first * STRIP
                sums = partials + i * STRIP
                if strips.is_float32:
                    sweep_float32(tag, &work, <const float*>strips.cells + corner, sums)
                else:
                    sweep(tag, &work, <const double*>strips.cells + corner, sums)
            first += DEPTH
        for i in range(group.n_rows):
            finish_row(
                tag, group.table, group.rows[i], strips, start, count, partials + i * work.span,
                group.out + i * group.out_stride + start - group.start,
            )
        start += count


cdef void block_loop(Formula* tag, const Strips* strips, const Block* block) noexcept nogil:
    cdef Py_ssize_t height = GROUP if count_sums(tag) <= 2 else GROUP // 2
    cdef Py_ssize_t width = max(PANEL_CELLS // (block.table.d + 1) // 128, 1) * 128
    cdef Block group = block[0]
    cdef Py_ssize_t i
    while group.start < block.stop:
        group.stop = min(group.start + width, block.stop)
        i = 0
        while i < block.n_rows:
            group.rows = block.rows + i
            group.n_rows = min(height, block.n_rows - i)
            group.out = block.out + i * block.out_stride + group.start - block.start
            group_loop(tag, strips, &group)
            i += height
        group.start = group.stop


cdef double pair_loop(Formula* tag, const Table* table, Py_ssize_t i, Py_ssize_t j) noexcept nogil:
    cdef double sums[MOST_SUMS]
    cdef const char* row_a = row_of(table, i)
    cdef const char* row_b = row_of(table, j)
    cdef double offset_a = offset_of(table, i), offset_b = offset_of(table, j), a, b, distance
    cdef Py_ssize_t s, k, step, phase, phases = count_phases(tag)
    for s in range(MOST_SUMS):
        sums[s] = 0
    for step in range(table.d // phases):
        for phase in range(phases):
            k = step * phases + phase
            a = cell(row_a, table.is_float32, k) - offset_a
            b = cell(row_b, table.is_float32, k) - offset_b
            accumulate(tag, a, b, table.columns[k], table.p, &sums[phase], 1)
    distance = finish(tag, sums, 1, note_of(table, i), note_of(table, j), table.p)
    if may_doubt(tag) and distance == DOUBTFUL:
        return recompute_rows(tag, table, i, table, j)
    return distance


cdef class Loops:
    """The loops, compiled for one formula."""


def specialise(Formula tag):
    cdef double (*pair)(Formula*, const Table*, Py_ssize_t, Py_ssize_t) noexcept nogil
    cdef void (*block)(Formula*, const Strips*, const Block*) noexcept nogil
    cdef Loops loops = Loops()
    pair = pair_loop
    block = block_loop
    loops.pair = <PairLoop>pair
    loops.block = <BlockLoop>block
    return loops


LOOPS = {name: function({"unused": 0}) for name, function in specialise.__signatures__.items()}
