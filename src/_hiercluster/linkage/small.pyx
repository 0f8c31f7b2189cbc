"""A short cut for trees so small that the general preparation would take longer than the merges."""

from libc.math cimport sqrt

from _hiercluster.crew cimport Crew
from _hiercluster.linkage.algorithms cimport merge_all
from _hiercluster.linkage.formulas cimport Method
from _hiercluster.linkage.labelling cimport label_space
from _hiercluster.linkage.space cimport Space
from _hiercluster.metrics.layouts cimport CONDENSED
from _hiercluster.metrics.ordinary cimport (
    Floats,
    as_floats,
    is_ordinary,
    is_small_job,
    ordinary_points,
)
from _hiercluster.metrics.points cimport Points
from _hiercluster.metrics.thin cimport MOST_THIN_ROWS, fill_thin, is_thin_square
from _hiercluster.spaces.matrix cimport matrix_of_distances, matrix_of_points

cdef Crew ALONE = Crew(1, None, None)

cdef enum:
    MOST_ROWS = 448
    MOST_THIN_PAIRS = MOST_THIN_ROWS * (MOST_THIN_ROWS - 1) // 2
    MOST_PAIRS = MOST_ROWS * (MOST_ROWS - 1) // 2

MOST_SMALL_ROWS = MOST_ROWS


def small_linkage(y, Method method, str formula):
    """The linkage matrix of observations or condensed distances; None if they need any care."""
    cdef Floats floats
    cdef Space space
    y = as_floats(y, &floats)
    if floats.ndim == 1:
        space = space_of_distances(&floats, method)
    elif floats.ndim == 2:
        space = space_of_observations(y, &floats, method, formula)
    else:
        return None
    return None if space is None else label_space(merge_all(space))


cdef Space space_of_distances(const Floats* y, Method method):
    cdef Py_ssize_t n = <Py_ssize_t>sqrt(2 * y.n) + 1
    if y.is_float32 or y.n > MOST_PAIRS or n * (n - 1) // 2 != y.n or not is_ordinary(y, False):
        return None
    return matrix_of_distances(<const double*>y.cells, n, method, ALONE)


cdef Space space_of_observations(X, const Floats* floats, Method method, str formula):
    cdef Py_ssize_t n = floats.n, d = floats.d
    # A square table may be distances given by mistake, which gets a warning.
    if not 2 <= n <= MOST_ROWS or n == d or not is_small_job(0.5 * n * n, d):
        return None
    cdef double condensed[MOST_THIN_PAIRS]
    if is_thin_square(floats):
        if not fill_thin(floats, floats, formula, CONDENSED, condensed, ALONE):
            return None
        return matrix_of_distances(condensed, n, method, ALONE)
    cdef Points points = ordinary_points(X, floats, formula)
    try:
        return None if points is None else matrix_of_points(points, method, ALONE)
    except FloatingPointError:  # Another thread has changed the rows since they were checked.
        return None
