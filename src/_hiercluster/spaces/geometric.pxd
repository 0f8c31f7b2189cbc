from _hiercluster.crew cimport Crew
from _hiercluster.linkage.formulas cimport Method
from _hiercluster.linkage.space cimport Neighbor, Space
from _hiercluster.metrics.points cimport Points
from _hiercluster.spaces.centroids cimport Centroids
from _hiercluster.spaces.farthest cimport Farthest
from _hiercluster.spaces.mean_distance cimport MeanDistance
from _hiercluster.spaces.replay cimport Replay

# How the distance between clusters follows from q, the squared gap between their centroids.
cdef enum Form:
    GAP  # √q
    WEIGHED_GAP  # √(q · 2·nx·ny / (nx + ny))
    MEAN_SQUARE  # q + vx + vy, times `unit`
    MEAN  # Between √q and √(q + vx + vy)
    FARTHEST  # At least √(q + vx + vy)

cdef struct Contender:
    Py_ssize_t cluster
    double distance, noise

cdef struct Query:
    Py_ssize_t x
    double ceiling  # The nearest distance is at most this,
    double reach  # so a cluster that is truly beyond this is out, whatever SciPy's rounding.
    Py_ssize_t n_contenders
    Contender* contenders


cdef class GeometricSpace(Space):
    cdef Form form
    cdef double unit, relative_noise, absolute_noise
    cdef Centroids centroids
    cdef MeanDistance mean
    cdef Farthest farthest
    cdef Points points  # None if the order is free.
    cdef Replay replay
    cdef double tie_work, tie_allowance
    cdef Py_ssize_t* first_twin
    cdef int* next_twin
    cdef int* partner
    cdef Query* queries  # One per worker.

    cdef int set_up(
        self, X, str metric, Method method, Points points, Crew crew, earlier_merges
    ) except -1
    cdef bint is_indexed(self, Py_ssize_t x) noexcept nogil
    cdef double widened(self, Py_ssize_t x, double ceiling) noexcept nogil
    cdef double estimate(self, Py_ssize_t x, Py_ssize_t y, double enough) except? -1 nogil
    cdef double weigh(self, Query* query, Py_ssize_t y) except? -1 nogil
    cdef int seek_on(self, Py_ssize_t x, Neighbor* found, int worker) except -1 nogil
    cdef Query* ask(self, Py_ssize_t x, int worker) except NULL nogil

    # What an index provides.
    cdef int search(self, Query* query, int worker) except -1 nogil
    cdef int reindex(self, Py_ssize_t x, Py_ssize_t y, double nx, double height) except -1 nogil
    cdef int rename(self, Py_ssize_t x, Py_ssize_t y) except -1 nogil
