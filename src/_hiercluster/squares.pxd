# Transposition in squares, which is the form that compilers turn into shuffles.

from cython cimport floating

ctypedef fused Turned:
    float
    double

cdef enum:
    SIDE = 8


cdef inline void turn_square(
    const floating** rows, Py_ssize_t first, Py_ssize_t depth, Turned* square
) noexcept nogil:
    """square[k * SIDE + j] = rows[j][first + k], for a constant `depth` of at most SIDE."""
    cdef Py_ssize_t j, k, half
    for k in range(depth):
        for half in range(2):  # Loops this short are unrolled.
            for j in range(SIDE // 2):
                square[k * SIDE + 2 * j + half] = rows[2 * j + half][first + k]


cdef inline void turn_into(
    const floating** rows, Py_ssize_t first, Py_ssize_t depth, floating* columns, Py_ssize_t stride
) noexcept nogil:
    """As `turn_square`, into columns[(first + k) * stride + j]."""
    cdef floating square[SIDE * SIDE]
    cdef Py_ssize_t j, k
    turn_square(rows, first, depth, &square[0])
    for k in range(depth):
        for j in range(SIDE):
            columns[(first + k) * stride + j] = square[k * SIDE + j]
