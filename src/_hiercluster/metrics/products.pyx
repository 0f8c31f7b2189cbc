# build: vectorised, fused
"""Float32 matrix products. They differ between instruction sets: they filter and never decide."""

from _hiercluster.compiler cimport VECTOR_BYTES, VECTOR_REGISTERS

cdef enum:
    LANES = VECTOR_BYTES  # Four vectors.
    # The sums fill three quarters of the registers, which leaves one for each row and the columns.
    # SSE2 cannot fuse, and needs one more for each product.
    TALLEST = VECTOR_REGISTERS * 3 // 16 - (VECTOR_BYTES * VECTOR_REGISTERS == 256)


cdef inline void tile(
    const float* rows, Py_ssize_t n_rows, const float* columns, Py_ssize_t d,
    float* out, Py_ssize_t out_stride,
) noexcept nogil:
    """`n_rows` is a constant at each call, so that the sums stay in registers."""
    cdef float sums[TALLEST][LANES]
    cdef Py_ssize_t i, j, k
    for i in range(n_rows):
        for j in range(LANES):
            sums[i][j] = 0
    for k in range(d):
        for j in range(LANES):
            for i in range(n_rows):
                sums[i][j] += rows[i * d + k] * columns[k * PANEL_WIDTH + j]
    for i in range(n_rows):
        for j in range(LANES):
            out[i * out_stride + j] = sums[i][j]


cdef void dot_products(
    const float* rows, Py_ssize_t n_rows, const float* panels, Py_ssize_t n_panels, Py_ssize_t d,
    float* out, Py_ssize_t out_stride,
) noexcept nogil:
    """out[i, j] = row i · packed point j. Each panel is read once, and the rows once per panel."""
    cdef Py_ssize_t strip, i
    cdef const float* columns
    cdef float* corner
    for strip in range(n_panels * (PANEL_WIDTH // LANES)):
        columns = packed_point(<float*>panels, strip * LANES, d)
        i = 0
        while i < n_rows:
            corner = out + i * out_stride + strip * LANES
            if n_rows - i >= TALLEST:
                tile(rows + i * d, TALLEST, columns, d, corner, out_stride)
                i += TALLEST
            elif n_rows - i >= 2:
                tile(rows + i * d, 2, columns, d, corner, out_stride)
                i += 2
            else:
                tile(rows + i * d, 1, columns, d, corner, out_stride)
                i += 1
