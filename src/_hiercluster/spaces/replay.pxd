from _hiercluster.crew cimport Crew
from _hiercluster.linkage.folding cimport Folder, Side
from _hiercluster.linkage.forest cimport Forest
from _hiercluster.linkage.formulas cimport Method
from _hiercluster.metrics.points cimport Points
from _hiercluster.spaces.splitting cimport Splitter

cdef struct Bench:
    Side rows, columns
    Folder folder
    double* table
    double* gathered


cdef class Replay(Splitter):
    cdef Points points
    cdef const double* X  # The points, if they are few-dimensional and euclidean; or NULL.
    cdef Py_ssize_t d
    cdef Bench* benches  # One per worker.
    cdef double* noise  # By merge: how far its recorded height may be from SciPy's.
    cdef Py_ssize_t* unsettled

    cdef int prepare(self, Points points, const double* X, Py_ssize_t d) except -1
    cdef double exact(self, Py_ssize_t a, Py_ssize_t b) except? -1 nogil
    cdef int settle_close_heights(self) except -1
