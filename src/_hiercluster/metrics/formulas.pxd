# Every metric on real coordinates: a term to accumulate per coordinate, and a last step.
# The order of operations is SciPy's, so that ties fall the same way.
#
# To add a metric, give it a tag, list that in Formula, and add its branches. The loops in
# tiles.pyx are compiled for each tag, and hiercluster.distance asks for one by name.

from libc.math cimport INFINITY, fabs, pow, sqrt

ctypedef struct Euclidean:
    char unused
ctypedef struct SqEuclidean:
    char unused
ctypedef struct Cityblock:
    char unused
ctypedef struct Chebyshev:
    char unused
ctypedef struct Cosine:
    char unused
ctypedef struct WeightedEuclidean:
    char unused
ctypedef struct WeightedSqEuclidean:
    char unused
ctypedef struct WeightedCityblock:
    char unused
ctypedef struct Minkowski:
    char unused

ctypedef fused Formula:
    Euclidean
    SqEuclidean
    Cityblock
    Chebyshev
    Cosine
    WeightedEuclidean
    WeightedSqEuclidean
    WeightedCityblock
    Minkowski

cdef enum:
    MOST_SUMS = 6
    DOUBTFUL = -1  # From `finish`: the sums lost accuracy, and `recompute` must decide.

cdef struct Column:
    double weight
    double scale

cdef struct Note:  # What a formula knows of a point as a whole.
    double size
    double last

cdef struct Pair:
    const void* a
    const void* b
    bint a_is_float32, b_is_float32
    const Column* columns
    Py_ssize_t d


cdef inline double cell(const void* row, bint is_float32, Py_ssize_t k) noexcept nogil:
    return (<const float*>row)[k] if is_float32 else (<const double*>row)[k]


cdef inline int count_sums(Formula* tag) noexcept nogil:
    if Formula is Cosine:
        return 2  # Even and odd coordinates, which the loops keep apart.
    else:
        return 1


cdef inline void accumulate(
    Formula* tag, double a, double b, Column column, double p, double* sums, Py_ssize_t apart
) noexcept nogil:
    """Add one coordinate to a pair's sums, which lie `apart`. `p` is the metric's parameter."""
    cdef double gap = a - b, w = column.weight
    if Formula is Euclidean or Formula is SqEuclidean:
        sums[0] += gap * gap
    elif Formula is Cityblock:
        sums[0] += fabs(gap)
    elif Formula is Chebyshev:
        sums[0] = max(sums[0], fabs(gap))
    elif Formula is Cosine:
        sums[0] += a * b
    elif Formula is WeightedEuclidean:
        sums[0] += w * (gap * gap)
    elif Formula is WeightedSqEuclidean:
        sums[0] += w * gap * gap
    elif Formula is WeightedCityblock:
        sums[0] += w * fabs(gap)
    elif Formula is Minkowski:
        sums[0] += w * pow(fabs(gap), p)


cdef inline double finish(
    Formula* tag, const double* sums, Py_ssize_t apart, Note a, Note b, double p
) noexcept nogil:
    cdef double total = sums[0]
    if Formula is Euclidean:
        return sqrt(total)
    elif Formula is Cosine:
        return one_minus_cosine((total + sums[apart] + a.last * b.last) / (a.size * b.size))
    elif Formula is WeightedEuclidean:
        return DOUBTFUL if out_of_range(total) else sqrt(total)
    elif Formula is Minkowski:
        return DOUBTFUL if out_of_range(total) else pow(total, 1 / p)
    else:
        return total


cdef inline bint may_doubt(Formula* tag) noexcept nogil:
    return Formula is WeightedEuclidean or Formula is Minkowski


cdef inline double recompute(Formula* tag, const Pair* pair, double p) noexcept nogil:
    return scaled_minkowski(pair, p)


cdef inline double one_minus_cosine(double cosine) noexcept nogil:
    cosine = 1 if cosine > 1 else cosine
    return 1 - (-1 if cosine < -1 else cosine)


cdef inline bint out_of_range(double total) noexcept nogil:
    return (fabs(total) < 1e-280) | (fabs(total) == INFINITY)


cdef inline double gap_at(const Pair* pair, Py_ssize_t k) noexcept nogil:
    return fabs(cell(pair.a, pair.a_is_float32, k) - cell(pair.b, pair.b_is_float32, k))


cdef inline double scaled_minkowski(const Pair* pair, double p) noexcept nogil:
    """In units of the widest gap, where powers neither overflow nor vanish."""
    cdef double widest = 0, total = 0
    cdef Py_ssize_t k
    for k in range(pair.d):
        widest = max(widest, gap_at(pair, k))
    if widest == 0 or widest == INFINITY:
        return widest
    for k in range(pair.d):
        total += pair.columns[k].weight * pow(gap_at(pair, k) / widest, p)
    return widest * (sqrt(total) if p == 2 else pow(total, 1 / p))
