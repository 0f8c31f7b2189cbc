# The Lance-Williams updates. The order of operations is SciPy's, and decides ties.

from libc.math cimport sqrt

# The values of METHODS in hiercluster/_engines/methods.py.
cdef enum Method:
    SINGLE
    COMPLETE
    AVERAGE
    WEIGHTED
    WARD
    CENTROID
    MEDIAN


cdef inline double merged_distance(
    Method method, double dx, double dy, double height, double nx, double ny, double ni
) noexcept nogil:
    """The distance from cluster i to the union of x and y. Swapping x and y changes no bit."""
    cdef double t
    if method == SINGLE:
        return dx if dx < dy else dy
    if method == COMPLETE:
        return dx if dx > dy else dy
    if method == AVERAGE:
        return (nx * dx + ny * dy) / (nx + ny)
    if method == WEIGHTED:
        return 0.5 * (dx + dy)
    if method == WARD:
        t = 1.0 / (nx + ny + ni)
        return sqrt(
            (ni + nx) * t * dx * dx + (ni + ny) * t * dy * dy - ni * t * height * height
        )
    if method == CENTROID:
        return sqrt(
            ((nx * dx * dx + ny * dy * dy) - (nx * ny * height * height) / (nx + ny)) / (nx + ny)
        )
    return sqrt(0.5 * (dx * dx + dy * dy) - 0.25 * height * height)


cdef inline void _merge_rows_by(
    Method method, const double* x, double* y, double height, double nx, double ny,
    const double* sizes, Py_ssize_t count,
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        y[i] = merged_distance(method, x[i], y[i], height, nx, ny, sizes[i])


cdef inline void merge_rows(
    Method method, const double* x, double* y, double height, double nx, double ny,
    const double* sizes, Py_ssize_t count,
) noexcept nogil:
    """Turn y's distances into the union's. A constant method gives each its own vector loop."""
    if method == COMPLETE:
        _merge_rows_by(COMPLETE, x, y, height, nx, ny, sizes, count)
    elif method == AVERAGE:
        _merge_rows_by(AVERAGE, x, y, height, nx, ny, sizes, count)
    elif method == WEIGHTED:
        _merge_rows_by(WEIGHTED, x, y, height, nx, ny, sizes, count)
    elif method == WARD:
        _merge_rows_by(WARD, x, y, height, nx, ny, sizes, count)
    elif method == CENTROID:
        _merge_rows_by(CENTROID, x, y, height, nx, ny, sizes, count)
    elif method == MEDIAN:
        _merge_rows_by(MEDIAN, x, y, height, nx, ny, sizes, count)
    else:
        _merge_rows_by(method, x, y, height, nx, ny, sizes, count)


cdef inline double share_of_x(Method method, double nx, double ny) noexcept nogil:
    """How much x counts in the union's centre."""
    return 0.5 if method == WEIGHTED or method == MEDIAN else nx / (nx + ny)


cdef inline bint is_reducible(Method method) noexcept nogil:
    """Whether a union of mutual neighbours is never nearer to a third than both its parts were."""
    return method != CENTROID and method != MEDIAN
