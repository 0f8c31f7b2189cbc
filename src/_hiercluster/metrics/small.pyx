"""A short cut for distance matrices so small that the general preparation would take longer.

It gives None for any table that needs care.
"""

from _hiercluster.crew cimport Crew
from _hiercluster.metrics.ordinary cimport Floats, as_floats, is_small_job, ordinary_points

import numpy as np

from _hiercluster.metrics.matrices import fill_condensed, fill_rectangle

cdef object empty = np.empty
cdef Crew ALONE = Crew(1, None, None)


def small_pdist(X, str formula):
    cdef Floats table
    X = as_floats(X, &table)
    if table.ndim != 2 or not is_small_job(0.5 * table.n * table.n, table.d):
        return None
    points = ordinary_points(X, &table, formula)
    if points is None:
        return None
    out = empty(table.n * (table.n - 1) // 2)
    fill_condensed(points, ALONE, out)
    return out


def small_cdist(XA, XB, str formula):
    cdef Floats a, b
    XA, XB = as_floats(XA, &a), as_floats(XB, &b)
    if not (a.ndim == b.ndim == 2 and a.d == b.d and is_small_job((a.n + 1.0) * (b.n + 1), a.d)):
        return None
    rows, columns = ordinary_points(XA, &a, formula), ordinary_points(XB, &b, formula)
    if rows is None or columns is None:
        return None
    out = empty((a.n, b.n))
    fill_rectangle(rows, columns, ALONE, out)
    return out
