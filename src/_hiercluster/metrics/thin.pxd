from _hiercluster.crew cimport Crew
from _hiercluster.metrics.layouts cimport Layout
from _hiercluster.metrics.ordinary cimport Floats

cdef enum:
    MOST_THIN_ROWS = 64


cdef int fill_thin(
    const Floats* few, const Floats* many, str formula, Layout layout, double* out, Crew crew
) except -1


cdef inline bint is_thin_square(const Floats* table) noexcept:
    """Whether all pairs of these rows are measured sooner in place than through a panel."""
    return table.n <= (MOST_THIN_ROWS if table.d >= 2048 else 24)
