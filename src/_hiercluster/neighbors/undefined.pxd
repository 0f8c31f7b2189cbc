from libc.math cimport INFINITY, fabs


cdef inline int require_defined(
    const double* distances, Py_ssize_t row, const Py_ssize_t* columns, Py_ssize_t count
) except -1 nogil:
    """Raise FloatingPointError(row, column) if two different points have no finite distance."""
    cdef Py_ssize_t n_finite = 0, j
    for j in range(count):
        n_finite += fabs(distances[j]) < INFINITY
    if n_finite < count:
        for j in range(count):
            if not fabs(distances[j]) < INFINITY and columns[j] != row:
                with gil:
                    raise FloatingPointError(row, columns[j])
    return 0
