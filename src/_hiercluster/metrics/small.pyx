"""A short cut for distance matrices so small that the general preparation would take longer.

It takes only arrays that the preparation would pass on as they are, and gives None for the rest.
"""

from _hiercluster.crew cimport Crew
from _hiercluster.metrics.points cimport Points

import numpy as np

from _hiercluster.metrics.dense import DensePoints, magnitudes
from _hiercluster.metrics.matrices import fill_condensed, fill_rectangle

cdef object ndarray = np.ndarray, empty = np.empty
cdef object FLOAT64 = np.dtype(np.float64), FLOAT32 = np.dtype(np.float32)

cdef double MOST_WORK = 2e6  # In coordinates. A second thread would arrive too late to help.
cdef double PAIR_OVERHEAD = 8
cdef double LEAST_MAGNITUDE = 1e-100, GREATEST_MAGNITUDE = 1e100  # Far from needing any care.


def small_pdist(X, str formula):
    cdef Py_ssize_t n, d
    n, d = shape_of(X)
    if d == 0 or 0.5 * n * n * (d + PAIR_OVERHEAD) > MOST_WORK:
        return None
    points = ordinary_points(X, formula)
    if points is None:
        return None
    out = empty(n * (n - 1) // 2)
    fill_condensed(points, Crew(1, None, None), out)
    return out


def small_cdist(XA, XB, str formula):
    cdef Py_ssize_t m, n, d, other_d
    m, d = shape_of(XA)
    n, other_d = shape_of(XB)
    if d == 0 or d != other_d or (m + 1.0) * (n + 1.0) * (d + PAIR_OVERHEAD) > MOST_WORK:
        return None
    rows, columns = ordinary_points(XA, formula), ordinary_points(XB, formula)
    if rows is None or columns is None:
        return None
    out = empty((m, n))
    fill_rectangle(rows, columns, Crew(1, None, None), out)
    return out


cdef (Py_ssize_t, Py_ssize_t) shape_of(X):
    """Zeros, unless it is a table of floats that a kernel can read."""
    if type(X) is not ndarray or X.ndim != 2 or not (X.dtype is FLOAT64 or X.dtype is FLOAT32):
        return 0, 0
    flags = X.flags
    if not (flags.c_contiguous and flags.aligned):
        return 0, 0
    return X.shape


cdef Points ordinary_points(X, str formula):
    cdef double least, greatest
    least, greatest = magnitudes(X)
    if 0 < least < LEAST_MAGNITUDE or not greatest < GREATEST_MAGNITUDE:
        return None
    points = DensePoints(X, formula)
    return None if formula == "Cosine" and points.has_zero_size() else points
