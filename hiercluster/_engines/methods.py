"""The table of linkage methods."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from _hiercluster.linkage.algorithms import merge_all
from _hiercluster.linkage.space import Space

# Putting ties in SciPy's order can take quadratic time, so from observations it is done up to
# these numbers of rows. The second is for centroid and median.
EXACT_TIES_UP_TO = 50_000
EXACT_HEAP_TIES_UP_TO = 2048

# A point from each of the two clusters, and the height, in the order in which merges were made.
Merges = tuple[NDArray[np.intp], NDArray[np.float64]]


class Method(NamedTuple):
    code: int  # Its place in the enum of linkage/formulas.pxd.
    is_geometric: bool = False  # Squares its distances, which must be euclidean.
    is_reducible: bool = True  # Heights never fall, so the nearest-neighbour chain applies.
    # The metrics under which centroids give its distances, and under which they only bound them.
    centroid_metrics: tuple[str, ...] = ()
    bounded_metrics: tuple[str, ...] = ()


def merges_in(space: Space) -> Merges:
    merges: Merges = merge_all(space).merges()
    return merges


_EUCLIDEAN = ("euclidean",)
_SQUARED = ("sqeuclidean", "cosine", "correlation")

METHODS = {
    "single": Method(0),
    "complete": Method(1, bounded_metrics=_EUCLIDEAN),
    "average": Method(2, centroid_metrics=_SQUARED, bounded_metrics=_EUCLIDEAN),
    "weighted": Method(3, centroid_metrics=_SQUARED, bounded_metrics=_EUCLIDEAN),
    "ward": Method(4, is_geometric=True, centroid_metrics=_EUCLIDEAN),
    "centroid": Method(5, is_geometric=True, is_reducible=False, centroid_metrics=_EUCLIDEAN),
    "median": Method(6, is_geometric=True, is_reducible=False, centroid_metrics=_EUCLIDEAN),
}


def require_euclidean(method: str, metric: str | None) -> None:
    """`metric` is a canonical name, or None for a function."""
    if METHODS[method].is_geometric and metric != "euclidean":
        raise ValueError(
            f"{method.title()} linkage requires the distance metric to be Euclidean, not "
            f"{metric or 'a function'}. Single, complete, average and weighted linkage take any "
            "metric."
        )
