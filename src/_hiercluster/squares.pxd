# Transposition in squares, which is the form that compilers turn into shuffles.

from cython cimport floating

cdef enum:
    SIDE = 8


cdef inline void turn_square(
    const floating** rows, Py_ssize_t first, Py_ssize_t depth, double* square
) noexcept nogil:
    """square[k * SIDE + j] = rows[j][first + k], for a constant `depth` of at most SIDE."""
    cdef Py_ssize_t j, k, half
    for k in range(depth):
        for half in range(2):  # Loops this short are unrolled.
            for j in range(SIDE // 2):
                square[k * SIDE + 2 * j + half] = rows[2 * j + half][first + k]
