"""How each merge's height compares with those just beneath it."""

from libc.math cimport sqrt

import numpy as np

from _hiercluster.crew cimport Crew
from _hiercluster.tree.merges cimport Merges

cdef enum:
    VISITS_PER_CHECKPOINT = 1 << 20


def statistics(Merges merges, Py_ssize_t depth, double unit, Crew crew):
    """Mean, deviation, count and coefficient over `depth` levels, from 1 to n, for each row.

    Heights are summed in post-order, which gives SciPy's bits. They are measured in `unit`, a power
    of two that keeps their squares in range.
    """
    cdef Py_ssize_t n = merges.n, row, level, below, count, visits = 0
    cdef double total, squares, height, mean, variance, deviation, scale = 1 / unit
    R = np.zeros((n - 1, 4))
    cdef double[:, ::1] out = R
    cdef Py_ssize_t[::1] path = np.empty(depth, np.intp)
    cdef unsigned char[::1] next_side = np.empty(depth, np.uint8)
    with nogil:
        for row in range(n - 1):
            total = squares = 0
            count = level = 0
            path[0], next_side[0] = row, 0
            while level >= 0:
                if level + 1 < depth and next_side[level] < 2:
                    below = merges.child[path[level], next_side[level]] - n
                    next_side[level] += 1
                    if below >= 0:
                        level += 1
                        path[level], next_side[level] = below, 0
                else:
                    height = merges.height[path[level]] * scale
                    total += height
                    squares += height * height
                    count += 1
                    level -= 1

            mean = total / count
            out[row, 0], out[row, 2] = mean * unit, count
            variance = (squares - total * total / count) / max(count - 1, 1)
            if variance > 0:
                deviation = sqrt(variance)
                out[row, 1] = deviation * unit
                out[row, 3] = (merges.height[row] * scale - mean) / deviation

            visits += count
            if visits > VISITS_PER_CHECKPOINT:
                visits = 0
                crew.checkpoint()
    return R
