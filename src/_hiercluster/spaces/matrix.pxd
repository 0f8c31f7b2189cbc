from _hiercluster.crew cimport Crew
from _hiercluster.linkage.formulas cimport Method
from _hiercluster.linkage.space cimport Space
from _hiercluster.metrics.points cimport Points


cpdef Space matrix_of_points(Points points, Method method, Crew crew)
cdef Space matrix_of_distances(const double* condensed, Py_ssize_t n, Method method, Crew crew)
