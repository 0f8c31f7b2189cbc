from libc.stdint cimport int32_t

from _hiercluster.crew cimport Crew
from _hiercluster.kmeans.rows cimport Rows
from _hiercluster.kmeans.search cimport Search


cdef Search search_for(Rows rows, Py_ssize_t k, int threads)
cdef Py_ssize_t assign(
    Search search, const Py_ssize_t* indices, Py_ssize_t count, int32_t* labels, double* margins,
    Crew crew,
) except -1 nogil
