# Metrics between two sets, from how many columns are in both, in one only, and in neither.

cpdef enum SetMetric:
    HAMMING
    JACCARD
    DICE
    ROGERSTANIMOTO
    RUSSELLRAO
    SOKALSNEATH
    YULE


cdef inline double set_distance(
    SetMetric metric, double both, double only_a, double only_b, double neither
) noexcept nogil:
    """Each is apart / (apart + together), or 0 where nothing sets the two apart."""
    cdef double apart = only_a + only_b, together = both
    if metric == YULE:
        apart = only_a * only_b
        return 0 if apart == 0 else 2 * apart / (both * neither + apart)
    # Factors rather than branches, so that a loop over pairs vectorises.
    apart *= 1 + (metric == ROGERSTANIMOTO) + (metric == SOKALSNEATH)
    apart += neither * (metric == RUSSELLRAO)
    together *= 1 + (metric == DICE)
    together += neither * ((metric == HAMMING) + (metric == ROGERSTANIMOTO))
    return 0 if apart == 0 else apart / (apart + together)
