# build: vectorised
"""Arrays of finite numbers of moderate size, which need none of the general preparation."""

from cpython.buffer cimport (
    PyBUF_STRIDES,
    PyBuffer_IsContiguous,
    PyBuffer_Release,
    PyObject_GetBuffer,
)
from cython cimport floating
from libc.math cimport fabs

import numpy as np

from _hiercluster.metrics.dense import DensePoints

cdef object ndarray = np.ndarray
cdef object FLOAT64 = np.dtype(np.float64), FLOAT32 = np.dtype(np.float32)

cdef enum:
    MOST_COPIED_CELLS = 1 << 15

cdef double LEAST_MAGNITUDE = 1e-100, GREATEST_MAGNITUDE = 1e100


cdef object as_floats(array, Floats* floats):
    """Describe a real vector or table, and return it or a copy. Anything else gets `ndim` 0."""
    floats.ndim = 0
    if type(array) is not ndarray and is_small_frame(array):
        array = array.to_numpy()
    if type(array) is not ndarray:
        return None
    dtype = array.dtype
    if (dtype is FLOAT64 or dtype is FLOAT32) and describe(array, floats):
        return array
    if dtype.kind not in "fiu" or dtype.itemsize > 8 or array.size > MOST_COPIED_CELLS:
        return None
    array = array.astype(FLOAT64, "C")
    describe(array, floats)
    return array


cdef bint is_small_frame(table) except -1:
    shape = getattr(table, "shape", ()) if hasattr(table, "to_numpy") else ()
    return len(shape) == 2 and shape[0] * shape[1] <= MOST_COPIED_CELLS


cdef int describe(array, Floats* floats) except -1:
    """Return whether a kernel can read these floats in place."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_STRIDES)
    cdef bint is_readable = (
        1 <= view.ndim <= 2 and view.len > 0 and <size_t>view.buf % view.itemsize == 0
        and PyBuffer_IsContiguous(&view, b"C")
    )
    if is_readable:
        floats[0] = Floats(
            <const char*>view.buf, view.itemsize == 4, view.ndim, view.shape[0],
            view.shape[1] if view.ndim == 2 else 1,
        )
    PyBuffer_Release(&view)
    return is_readable


cdef bint is_ordinary(const Floats* floats, bint may_be_negative) noexcept nogil:
    cdef Py_ssize_t size = floats.n * floats.d
    if floats.is_float32:
        return count_ordinary(<const float*>floats.cells, size, may_be_negative) == size
    return count_ordinary(<const double*>floats.cells, size, may_be_negative) == size


cdef inline Py_ssize_t count_ordinary(
    const floating* cells, Py_ssize_t size, bint may_be_negative
) noexcept nogil:
    cdef Py_ssize_t count = 0, k
    cdef double value, least = LEAST_MAGNITUDE, greatest = GREATEST_MAGNITUDE
    for k in range(size):
        value = fabs(cells[k]) if may_be_negative else cells[k]
        count += (value == 0) | ((least <= value) & (value < greatest))
    return count


cdef Points ordinary_points(X, const Floats* floats, str formula):
    """The rows of a table as points, or None if they need any care."""
    if not is_ordinary(floats, True):
        return None
    points = DensePoints(X, formula)
    return None if formula == "Cosine" and points.has_zero_size() else points
