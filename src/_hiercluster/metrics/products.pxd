# A panel holds PANEL_WIDTH points, coordinate by coordinate: point j's coordinate k is at
# panel[k * PANEL_WIDTH + j]. Panels lie end to end, and unused places must hold finite numbers.
cdef enum:
    PANEL_WIDTH = 64
    PRODUCT_ROWS = 6  # Rows are fastest in multiples of this.


cdef inline float* packed_point(float* panels, Py_ssize_t point, Py_ssize_t d) noexcept nogil:
    """The point's first coordinate. The others follow PANEL_WIDTH apart."""
    return panels + (point // PANEL_WIDTH) * PANEL_WIDTH * d + point % PANEL_WIDTH


cdef void dot_products(
    const float* rows, Py_ssize_t n_rows, const float* panels, Py_ssize_t n_panels, Py_ssize_t d,
    float* out, Py_ssize_t out_stride,
) noexcept nogil


cdef inline double product_error(Py_ssize_t d) noexcept nogil:
    """Times |a|·|b|, a bound on a product's error, counting the rounding of a and b to float32.

    It holds barring underflow, which adds at most d·2^-149 when no coordinate exceeds 1.
    """
    cdef double roundings = (d + 3) * 5.9604644775390625e-08
    return roundings / (1 - roundings) if roundings < 0.5 else 2.0 ** 60
