"""Bottom-up clustering: `linkage` and its seven shorthands."""

from collections.abc import Callable
from typing import Any

from numpy.typing import ArrayLike

from hiercluster._engines.inputs import condensed_distances, read_source
from hiercluster._engines.methods import METHODS
from hiercluster._engines.trees import LinkageMatrix, build_tree, small_tree
from hiercluster._threads import start_crew
from hiercluster._validation import require_choice
from hiercluster.hierarchy._leaf_ordering import optimal_leaf_ordering, require_room_to_order

Metric = str | Callable[..., float]


def linkage(
    y: ArrayLike,
    method: str = "single",
    metric: Metric = "euclidean",
    optimal_ordering: bool = False,
    **kwargs: Any,
) -> LinkageMatrix:
    """Cluster bottom-up, and return SciPy's linkage matrix.

    Parameters
    ----------
    y : array_like, DataFrame or sparse matrix
        Observations of shape (n, d); condensed distances of length n(n-1)/2; or, with
        ``metric="precomputed"``, a square matrix of distances. It is never changed, and contiguous
        float32 or float64 distances are read in place.
    method : {"single", "complete", "average", "weighted", "ward", "centroid", "median"}
        How far apart two clusters are. The last three need euclidean distances.
    metric : str or callable
        Any metric of `hiercluster.distance.pdist`, or ``"precomputed"``. Condensed distances
        ignore it.
    optimal_ordering : bool
        Flip branches so that neighbouring leaves are as near as can be. It takes quadratic memory
        and up to cubic time.
    **kwargs
        The metric's parameters, such as ``p`` or ``w``.

    Returns
    -------
    ndarray of shape (n - 1, 4)
        Row k merges the clusters in columns 0 and 1, at the height in column 2, into cluster n + k,
        whose size is in column 3. Clusters below n are the observations.

    Raises
    ------
    ValueError, TypeError
        For bad input, naming the cause and the place.
    MemoryError
        Before starting, if the job cannot fit the budget.
    """
    if not (optimal_ordering or kwargs) and (Z := small_tree(y, method, metric)) is not None:
        return Z
    require_choice(method, METHODS, "method")
    with start_crew("Clustering") as crew:
        source = read_source(y, metric, crew, **kwargs)
        if not optimal_ordering:
            return build_tree(source, method, crew)
        require_room_to_order(source)
        distances = condensed_distances(source, crew)
        Z = build_tree(source, method, crew)
    return optimal_leaf_ordering(Z, distances)


def single(y: ArrayLike) -> LinkageMatrix:
    """`linkage` by the distance between the nearest members."""
    return linkage(y, "single")


def complete(y: ArrayLike) -> LinkageMatrix:
    """`linkage` by the distance between the farthest members."""
    return linkage(y, "complete")


def average(y: ArrayLike) -> LinkageMatrix:
    """`linkage` by the mean distance between members (UPGMA)."""
    return linkage(y, "average")


def weighted(y: ArrayLike) -> LinkageMatrix:
    """`linkage` by the mean distance, with both halves of a cluster counting alike (WPGMA)."""
    return linkage(y, "weighted")


def ward(y: ArrayLike) -> LinkageMatrix:
    """`linkage` by the variance that a merge adds."""
    return linkage(y, "ward")


def centroid(y: ArrayLike) -> LinkageMatrix:
    """`linkage` by the distance between centroids (UPGMC). Heights may fall."""
    return linkage(y, "centroid")


def median(y: ArrayLike) -> LinkageMatrix:
    """`linkage` by the distance between midpoints of midpoints (WPGMC). Heights may fall."""
    return linkage(y, "median")
