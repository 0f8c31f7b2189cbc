from _hiercluster.neighbors.screens cimport SCREEN_ROWS, Screen

cdef enum:
    LATER_BUCKETS = 32
    EARLIER_BUCKETS = SCREEN_ROWS
    SHORTLIST_LENGTH = LATER_BUCKETS + EARLIER_BUCKETS

cdef struct Candidate:
    float bound
    int point


cdef class Shortlists:
    cdef Screen screen
    cdef object workspace
    cdef Py_ssize_t n, offset
    cdef const Py_ssize_t* points
    cdef void* later
    cdef void* earlier

    cdef Py_ssize_t read(self, Py_ssize_t point, Candidate* out, float* rest) noexcept nogil
