"""Which cluster space serves a job. It depends on the data alone, never on the machine."""

from collections.abc import Callable
from typing import Literal

from hiercluster._engines.methods import METHODS

SpaceName = Literal["rows", "kd", "filtered"]

MOST_KD_AXES = 64
_FEWEST_INDEXED_POINTS = 300
_LINEAR_MEMORY_FROM = 4000  # Beyond so many points, cached rows must win by a growing margin.


def choose_space(
    method: str, metric: str | None, n: int, d: int, points_per_search: Callable[[], float]
) -> SpaceName:
    """The space with the least work, for any method but single.

    `points_per_search` counts the points that a k-d tree examines to find a neighbour in the data.
    The constants are measured nanoseconds per point.
    """
    if n < _FEWEST_INDEXED_POINTS:
        return "rows"
    by_centroids = metric in METHODS[method].centroid_metrics
    if not (by_centroids or metric in METHODS[method].bounded_metrics):
        return "rows"

    best: SpaceName = "rows"
    least_work = 400 + n * (1 + 0.008 * d)
    if n > _LINEAR_MEMORY_FROM:
        least_work *= min(n / _LINEAR_MEMORY_FROM, 4)
        if by_centroids:
            best, least_work = "filtered", 5000 + n * (0.25 + 0.008 * d)

    if by_centroids:
        fixed, per_point = 550.0, 0.5 * (d + 4)
    elif method == "complete":
        fixed, per_point = 800.0, 3.5 * (d + 4)
    else:
        fixed, per_point = 800 + n * (0.1 + 0.015 * d), 1.0 * (d + 4)
    if d > MOST_KD_AXES or fixed > least_work:
        return best
    if d <= 3 or (n >= 100 * d and fixed + per_point * points_per_search() < least_work):
        return "kd"
    return best
