from _hiercluster.buffers cimport Workspace
from _hiercluster.crew cimport Crew


cdef class RowCache:
    cdef Workspace workspace
    cdef double** row  # By cluster; NULL if it has none.
    cdef Py_ssize_t* slot_of
    cdef Py_ssize_t* owner  # By slot; -1 if it is free.
    cdef Py_ssize_t* free_slots
    cdef Py_ssize_t n_free, n_used
    cdef double* arena
    cdef Py_ssize_t n_pages, n_open_pages, page_size, stride
    cdef const Py_ssize_t* kept
    cdef Py_ssize_t n_kept

    cdef Py_ssize_t room(self) noexcept nogil
    cdef double* take(self, Py_ssize_t cluster) noexcept nogil
    cdef void release(self, Py_ssize_t cluster) noexcept nogil
    cdef int narrow(self, const Py_ssize_t* kept, Py_ssize_t n_kept, Crew crew) except -1 nogil

    cdef Py_ssize_t _slots_per_page(self) noexcept nogil
    cdef double* _address(self, Py_ssize_t slot) noexcept nogil
    cdef void _list_free_slots(self, Py_ssize_t page) noexcept nogil
