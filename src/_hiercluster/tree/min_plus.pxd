from _hiercluster.crew cimport Crew

cdef struct Matrix:
    double* cells
    Py_ssize_t rows, columns, row_stride, column_stride


cdef inline Matrix transposed(Matrix m) noexcept nogil:
    m.rows, m.columns = m.columns, m.rows
    m.row_stride, m.column_stride = m.column_stride, m.row_stride
    return m


cdef inline Matrix part(
    Matrix m, Py_ssize_t row, Py_ssize_t rows, Py_ssize_t column, Py_ssize_t columns
) noexcept nogil:
    m.cells += row * m.row_stride + column * m.column_stride
    m.rows, m.columns = rows, columns
    return m


cdef class MinPlus:
    cdef Crew crew
    cdef double[::1] scratch

    cdef int multiply(self, Matrix a, Matrix b, Matrix out) except -1 nogil
