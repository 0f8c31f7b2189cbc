# Dense rows, shifted, scaled and turned on their side into a float32 panel (see products.pxd).

from _hiercluster.compiler cimport prefetch
from _hiercluster.kmeans.rows cimport DENSE_32, Table, real
from _hiercluster.metrics.products cimport PANEL_WIDTH

ctypedef fused Frame:  # The precision in which rows are shifted and scaled.
    float
    double


cdef inline void deal_by_four(
    const float* values, Py_ssize_t n_groups, float* out, Py_ssize_t stride
) noexcept nogil:
    """Compilers turn this into shuffles, which they do not for a whole transposition."""
    cdef Py_ssize_t j
    for j in range(n_groups):
        out[j] = values[4 * j]
        out[stride + j] = values[4 * j + 1]
        out[2 * stride + j] = values[4 * j + 2]
        out[3 * stride + j] = values[4 * j + 3]


cdef inline void pack_in_strips(
    const real** rows, Py_ssize_t d, const Frame* origin, Frame scale, float* panel,
    Py_ssize_t width,
) noexcept nogil:
    """`width` is 1, 4 or 16 columns, and at most d. The last strip may overlap the one before."""
    cdef float strip[16 * PANEL_WIDTH]
    cdef float quarters[16 * PANEL_WIDTH]
    cdef Py_ssize_t index, first, j, c
    cdef const real* row
    cdef float* out
    for index in range((d + width - 1) // width):
        first = min(index * width, d - width)
        out = panel + first * PANEL_WIDTH
        for j in range(PANEL_WIDTH):
            row = rows[j] + first
            if width == 16:
                prefetch(row + 32)
                prefetch(row + 40)
            for c in range(width):
                strip[j * width + c] = <float>((row[c] - origin[first + c]) * scale)
        if width == 1:
            for j in range(PANEL_WIDTH):
                out[j] = strip[j]
        elif width == 4:
            deal_by_four(strip, PANEL_WIDTH, out, PANEL_WIDTH)
        else:
            deal_by_four(strip, 4 * PANEL_WIDTH, quarters, 4 * PANEL_WIDTH)
            for c in range(4):
                deal_by_four(
                    &quarters[c * 4 * PANEL_WIDTH], PANEL_WIDTH, out + c * PANEL_WIDTH,
                    4 * PANEL_WIDTH,
                )


cdef inline void pack_values(
    const real* values, Py_ssize_t d, const Py_ssize_t* indices, Py_ssize_t count,
    const Frame* origin, Frame scale, float* panel,
) noexcept nogil:
    cdef const real* rows[PANEL_WIDTH]
    cdef Py_ssize_t j
    for j in range(count):
        rows[j] = values + indices[j] * d
    for j in range(count, PANEL_WIDTH):
        rows[j] = rows[0]
    if d >= 16:
        pack_in_strips(&rows[0], d, origin, scale, panel, 16)
    elif d >= 4:
        pack_in_strips(&rows[0], d, origin, scale, panel, 4)
    else:
        pack_in_strips(&rows[0], d, origin, scale, panel, 1)


cdef inline void pack_panel(
    const Table* table, const Py_ssize_t* indices, Py_ssize_t count, const double* origin,
    double scale, float* panel,
) noexcept nogil:
    """Pack (row - origin)·scale for 1 to PANEL_WIDTH rows. Spare places repeat the first."""
    if table.storage == DENSE_32:
        pack_values(<const float*>table.values, table.d, indices, count, origin, scale, panel)
    else:
        pack_values(<const double*>table.values, table.d, indices, count, origin, scale, panel)
