from _hiercluster.spaces.splitting cimport Splitter

cdef struct Members:
    Py_ssize_t* points
    double* weights


cdef class MeanDistance(Splitter):
    cdef const double* X
    cdef Py_ssize_t d
    cdef Members* members  # Two per worker.
    cdef double** gathered

    cdef int prepare(self, const double* X, Py_ssize_t d) except -1
