"""Which cluster space serves a job. It depends on the data alone, never on the machine."""

from collections.abc import Callable
from typing import Literal

from _hiercluster.linkage.small import MOST_SMALL_ROWS
from _hiercluster.spaces.matrix import MOST_POINTS
from hiercluster._engines.methods import EXACT_TIES_UP_TO, METHODS

SpaceName = Literal["rows", "kd", "filtered"]

MOST_KD_AXES = 64
_LINEAR_MEMORY_FROM = 4000  # Beyond so many points, cached rows must win by a growing margin.


def choose_space(
    method: str,
    metric: str | None,
    n: int,
    d: int,
    points_per_search: Callable[[], float],
    unresolved_share: Callable[[], float],
) -> SpaceName:
    """The space with the least work, for any method but single.

    `points_per_search` counts the points that a k-d tree examines to find a neighbour in the data,
    and `unresolved_share` is the share of pairs that are too close for float32 to measure. The
    constants are measured nanoseconds per point.
    """
    by_centroids = metric in METHODS[method].centroid_metrics
    if n <= MOST_SMALL_ROWS or not (by_centroids or metric in METHODS[method].bounded_metrics):
        return "rows"

    best: SpaceName = "rows"
    least_work = _work_in_rows(n, d)
    if by_centroids and (work := _work_in_filter(n, d)) < least_work:
        if d > 3 and n <= EXACT_TIES_UP_TO:
            work += unresolved_share() * n * (25 + 0.3 * d)
        if work < least_work:
            best, least_work = "filtered", work

    if by_centroids:
        fixed, per_point = 550.0, 0.5 * (d + 4)
    elif method == "complete":
        fixed, per_point = 1300.0, 3.5 * (d + 4)
    else:
        fixed, per_point = 800 + n * (0.1 + 0.015 * d), 1.0 * (d + 4)
    if d > MOST_KD_AXES or fixed > least_work:
        return best
    if d <= 3 or (n >= 100 * d and fixed + per_point * points_per_search() < least_work):
        return "kd"
    return best


def _work_in_rows(n: int, d: int) -> float:
    if n <= MOST_POINTS:
        return 130 + n * (0.9 + 0.011 * d)
    return (400 + n * (1.5 + 0.014 * d)) * min(max(n / _LINEAR_MEMORY_FROM, 1), 4)


def _work_in_filter(n: int, d: int) -> float:
    """By scans alone, or with lists of candidates."""
    return min(500 + 12 * d + n * (0.17 + 0.022 * d), 1300 + 25 * d + n * (0.17 + 0.012 * d))
