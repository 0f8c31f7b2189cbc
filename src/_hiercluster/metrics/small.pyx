"""Short cuts for distance matrices with a side so small that preparation would be most of the work.

They give None for any table that needs care. `start_crew` is called only if threads would help.
"""

from _hiercluster.crew cimport Crew
from _hiercluster.metrics.addresses cimport address_of
from _hiercluster.metrics.layouts cimport CONDENSED, RECTANGLE, TRANSPOSED, Layout
from _hiercluster.metrics.ordinary cimport Floats, as_floats, is_small_job, ordinary_points
from _hiercluster.metrics.thin cimport fill_thin, is_thin_square

import numpy as np

from _hiercluster.metrics.matrices import fill_condensed, fill_rectangle

cdef object empty = np.empty
cdef Crew ALONE = Crew(1, None, None)

cdef enum:
    THIN = 12  # Rows on the shorter side.
    MOST_DOUBLES = 2_000_000  # A larger array must be checked against the free memory.


def small_pdist(X, str formula, start_crew):
    cdef Floats table
    X = as_floats(X, &table)
    if table.ndim != 2:
        return None
    cdef Py_ssize_t n_pairs = table.n * (table.n - 1) // 2
    if is_thin_square(&table):
        return thin_matrix(&table, &table, formula, CONDENSED, empty(n_pairs), start_crew)
    points = ordinary_points(X, &table, formula) if is_small_job(n_pairs, table.d) else None
    if points is None:
        return None
    out = empty(n_pairs)
    fill_condensed(points, ALONE, out)
    return out


def small_cdist(XA, XB, str formula, start_crew):
    cdef Floats a, b
    XA, XB = as_floats(XA, &a), as_floats(XB, &b)
    if not (a.ndim == b.ndim == 2 and a.d == b.d and <double>a.n * b.n <= MOST_DOUBLES):
        return None
    if a.n <= b.n and (a.n <= THIN or is_thin_square(&b)):
        return thin_matrix(&a, &b, formula, RECTANGLE, empty((a.n, b.n)), start_crew)
    if b.n < a.n and (b.n <= THIN or is_thin_square(&a)):
        return thin_matrix(&b, &a, formula, TRANSPOSED, empty((a.n, b.n)), start_crew)
    if not is_small_job(a.n * b.n, a.d):
        return None
    rows, columns = ordinary_points(XA, &a, formula), ordinary_points(XB, &b, formula)
    if rows is None or columns is None:
        return None
    out = empty((a.n, b.n))
    fill_rectangle(rows, columns, ALONE, out)
    return out


cdef thin_matrix(
    const Floats* few, const Floats* many, str formula, Layout layout, out, start_crew
):
    cdef double* cells = <double*>address_of(out)
    if few.is_float32 and few.n * few.d > MOST_DOUBLES:  # They are copied as float64.
        return None
    if is_small_job((few.n + 3.0) * many.n, few.d):
        return out if fill_thin(few, many, formula, layout, cells, ALONE) else None
    with start_crew() as crew:
        return out if fill_thin(few, many, formula, layout, cells, crew) else None
