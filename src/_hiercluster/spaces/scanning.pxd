from libc.float cimport FLT_MAX

from _hiercluster.spaces.filtered_columns cimport FilteredColumns
from _hiercluster.spaces.geometric cimport MEAN_SQUARE, GeometricSpace, Query


cdef class ScanningSpace(GeometricSpace):
    cdef FilteredColumns columns
    cdef double cost_unit
    cdef Py_ssize_t* visit  # By cluster: the number of the last pass that met it.
    cdef Py_ssize_t n_passes

    cdef int weigh_row(self, Query* query) except -1 nogil


cdef inline float cost_of(ScanningSpace space, double distance) noexcept nogil:
    """Rounded down."""
    distance *= space.cost_unit * (1 - 2.0 ** -20) * (1 if space.form == MEAN_SQUARE else distance)
    return <float>distance if distance > 1e-30 else 0


cdef inline double limit_of(ScanningSpace space, const Query* query) noexcept nogil:
    """The cost beyond which a cluster is out of reach."""
    cdef double reach = query.reach
    return min(space.cost_unit * reach * (1 if space.form == MEAN_SQUARE else reach), FLT_MAX)
