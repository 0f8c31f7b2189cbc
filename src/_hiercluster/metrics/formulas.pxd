# Every metric on real coordinates: a term to accumulate per coordinate, and a last step.
# The order of operations is SciPy's, so that ties fall the same way.
#
# To add a metric, give it a tag, list that in Formula, and add its branches. The loops in
# tiles.pyx are compiled for each tag, and hiercluster.distance asks for one by name.

from libc.float cimport DBL_MIN
from libc.math cimport INFINITY, NAN, fabs, pow, sqrt

from _hiercluster.metrics.elementary cimport exponential, logarithm, whole_power
from _hiercluster.metrics.sets cimport SetMetric, set_distance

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
ctypedef struct WholeMinkowski:
    char unused
ctypedef struct QuickMinkowski:
    char unused
ctypedef struct BrayCurtis:
    char unused
ctypedef struct Canberra:
    char unused
ctypedef struct ChiSquare:
    char unused
ctypedef struct JensenShannon:
    char unused
ctypedef struct Hamming:
    char unused
ctypedef struct FuzzyDice:
    char unused
ctypedef struct WeightedSets:
    char unused
ctypedef struct Gower:
    char unused
ctypedef struct NanEuclidean:
    char unused
ctypedef struct NanCorrelation:
    char unused
ctypedef struct DotProduct:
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
    WholeMinkowski
    QuickMinkowski
    BrayCurtis
    Canberra
    ChiSquare
    JensenShannon
    Hamming
    FuzzyDice
    WeightedSets
    Gower
    NanEuclidean
    NanCorrelation
    DotProduct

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


cdef inline Note norm_note(
    const void* row, bint is_float32, double offset, Py_ssize_t d
) noexcept nogil:
    """SciPy sums the even coordinates, then the odd ones, and then a last one without a partner."""
    cdef double even = 0, odd = 0, value
    cdef Py_ssize_t k
    for k in range(d // 2):
        value = cell(row, is_float32, 2 * k) - offset
        even += value * value
        value = cell(row, is_float32, 2 * k + 1) - offset
        odd += value * value
    value = cell(row, is_float32, d - 1) - offset if d % 2 else 0
    return Note(sqrt(even + odd + value * value), value)


cdef inline int count_phases(Formula* tag) noexcept nogil:
    """With two, the even and the odd coordinates each have sums of their own."""
    return 2 if Formula is Cosine else 1


cdef inline int count_sums(Formula* tag) noexcept nogil:
    if Formula is BrayCurtis or Formula is FuzzyDice:
        return 2
    elif Formula is Gower or Formula is NanEuclidean:
        return 2
    elif Formula is WeightedSets:
        return 4
    elif Formula is NanCorrelation:
        return 6
    else:
        return 1


cdef inline void accumulate(
    Formula* tag, double a, double b, Column column, double p, double* sums, Py_ssize_t apart
) noexcept nogil:
    """Add one coordinate to a pair's sums, which lie `apart`. `p` is the metric's parameter."""
    accumulate_gap(tag, a, b, a - b, column, p, sums, apart)


cdef inline void accumulate_gap(
    Formula* tag, double a, double b, double gap, Column column, double p,
    double* sums, Py_ssize_t apart,
) noexcept nogil:
    cdef double w = column.weight, middle
    if Formula is Euclidean or Formula is SqEuclidean:
        sums[0] += gap * gap
    elif Formula is Cityblock:
        sums[0] += fabs(gap)
    elif Formula is Chebyshev:
        sums[0] = max(sums[0], fabs(gap))
    elif Formula is Cosine or Formula is DotProduct:
        sums[0] += a * b
    elif Formula is WeightedEuclidean:
        sums[0] += w * (gap * gap)
    elif Formula is WeightedSqEuclidean:
        sums[0] += w * gap * gap
    elif Formula is WeightedCityblock:
        sums[0] += w * fabs(gap)
    elif Formula is Minkowski:
        sums[0] += w * pow(fabs(gap), p)
    elif Formula is WholeMinkowski:
        sums[0] += whole_power(fabs(gap), <int>p)
    elif Formula is QuickMinkowski:
        sums[0] += (w if gap != 0 else 0) * exponential(p * logarithm(fabs(gap)))
    elif Formula is BrayCurtis:
        sums[0] += w * fabs(gap)
        sums[apart] += w * fabs(a + b)
    elif Formula is Canberra:
        sums[0] += w * fabs(gap) / unless_zero(fabs(a) + fabs(b))
    elif Formula is ChiSquare:
        sums[0] += w * gap * (gap / unless_zero(a + b))
    elif Formula is JensenShannon:
        middle = max(0.5 * (a + b), DBL_MIN)
        sums[0] += a * logarithm(a / middle) + b * logarithm(b / middle)
    elif Formula is Hamming:
        sums[0] += w if a != b else 0
    elif Formula is FuzzyDice:
        sums[0] += a * b
        sums[apart] += a * (1 - b) + b * (1 - a)
    elif Formula is WeightedSets:
        sums[0] += w * a * b
        sums[apart] += w * a * (1 - b)
        sums[2 * apart] += w * (1 - a) * b
        sums[3 * apart] += w * (1 - a) * (1 - b)
    elif Formula is Gower:
        w = w if gap == gap else 0
        gap = fabs(gap) * column.scale
        sums[0] += w * (gap if gap < 1 else 1)
        sums[apart] += w
    elif Formula is NanEuclidean:
        sums[0] += w * (gap * gap) if gap == gap else 0
        sums[apart] += w if gap == gap else 0
    elif Formula is NanCorrelation:
        a, b, w = a if gap == gap else 0, b if gap == gap else 0, 1 if gap == gap else 0
        sums[0] += w
        sums[apart] += a
        sums[2 * apart] += b
        sums[3 * apart] += a * a
        sums[4 * apart] += b * b
        sums[5 * apart] += a * b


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
    elif Formula is Minkowski or Formula is WholeMinkowski:
        return DOUBTFUL if out_of_range(total) else pow(total, 1 / p)
    elif Formula is QuickMinkowski:
        return DOUBTFUL if out_of_range(total) else exponential(logarithm(total) / p)
    elif Formula is BrayCurtis or Formula is Gower:
        return total / sums[apart]
    elif Formula is ChiSquare:
        return 0.5 * total
    elif Formula is JensenShannon:
        return sqrt(0.5 * max(total, 0.0)) + (a.size + b.size)
    elif Formula is Hamming:
        return total / p
    elif Formula is FuzzyDice:
        return 0 if sums[apart] == 0 else sums[apart] / (2 * total + sums[apart])
    elif Formula is WeightedSets:
        return set_distance(<SetMetric><int>p, total, sums[apart], sums[2 * apart], sums[3 * apart])
    elif Formula is NanEuclidean:
        return sqrt(total / (sums[apart] / p))
    elif Formula is NanCorrelation:
        return correlation_from_sums(sums, apart)
    else:
        return total


cdef inline bint may_doubt(Formula* tag) noexcept nogil:
    return (
        Formula is WeightedEuclidean or Formula is Minkowski or Formula is WholeMinkowski
        or Formula is QuickMinkowski or Formula is NanCorrelation
    )


cdef inline double recompute(Formula* tag, const Pair* pair, double p) noexcept nogil:
    if Formula is NanCorrelation:
        return correlation_in_two_passes(pair)
    else:
        return scaled_minkowski(pair, p)


cdef inline double unless_zero(double denominator) noexcept nogil:
    return 1 if denominator == 0 else denominator


cdef inline double one_minus_cosine(double cosine) noexcept nogil:
    cosine = 1 if cosine > 1 else cosine
    return 1 - (-1 if cosine < -1 else cosine)


cdef inline bint out_of_range(double total) noexcept nogil:
    return (fabs(total) < 1e-280) | (fabs(total) > 1e280)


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


cdef inline double correlation_from_sums(const double* sums, Py_ssize_t apart) noexcept nogil:
    cdef double count = sums[0], a = sums[apart], b = sums[2 * apart]
    cdef double spread_a = count * sums[3 * apart] - a * a
    cdef double spread_b = count * sums[4 * apart] - b * b
    cdef double cosine = (count * sums[5 * apart] - a * b) / (sqrt(spread_a) * sqrt(spread_b))
    cdef bint cancelled = (100 * spread_a <= a * a) | (100 * spread_b <= b * b)
    return DOUBTFUL if cancelled else one_minus_cosine(cosine)


cdef inline double correlation_in_two_passes(const Pair* pair) noexcept nogil:
    """Measured from the first shared cell, so that a row that is constant there gives NaN."""
    cdef double a, b, origin_a = NAN, origin_b = NAN, sum_a = 0, sum_b = 0, aa = 0, bb = 0, ab = 0
    cdef Py_ssize_t k, count = 0
    for k in range(pair.d):
        a, b = cell(pair.a, pair.a_is_float32, k), cell(pair.b, pair.b_is_float32, k)
        if a == a and b == b:
            if count == 0:
                origin_a, origin_b = a, b
            count += 1
            sum_a += a - origin_a
            sum_b += b - origin_b
    for k in range(pair.d):
        a = cell(pair.a, pair.a_is_float32, k) - origin_a - sum_a / count
        b = cell(pair.b, pair.b_is_float32, k) - origin_b - sum_b / count
        if a == a and b == b:
            aa += a * a
            bb += b * b
            ab += a * b
    return one_minus_cosine(ab / (sqrt(aa) * sqrt(bb)))
