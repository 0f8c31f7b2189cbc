from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer


cdef inline const char* address_of(array) except? NULL:
    """Where a C-ordered array starts. The caller keeps the array alive."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_SIMPLE)
    cdef const char* address = <const char*>view.buf
    PyBuffer_Release(&view)
    return address
