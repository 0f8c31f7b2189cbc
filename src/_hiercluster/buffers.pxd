cdef class Workspace:
    cdef list arrays
    cdef void** blocks

    cdef void* empty(self, Py_ssize_t count, Py_ssize_t item_size) except NULL
    cdef void* zeros(self, Py_ssize_t count, Py_ssize_t item_size) except NULL
    cdef double* full(self, Py_ssize_t count, double value) except NULL
    cdef Py_ssize_t* indices(self, Py_ssize_t count, Py_ssize_t value) except NULL
    cdef Py_ssize_t* arange(self, Py_ssize_t count) except NULL
