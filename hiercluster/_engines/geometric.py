"""Starts the spaces that keep centroids instead of distances."""

import numpy as np
from numpy.typing import NDArray

from _hiercluster.linkage.space import Space
from _hiercluster.metrics.points import Points
from _hiercluster.neighbors.kdtree import KDTree
from _hiercluster.neighbors.probe import points_per_search
from _hiercluster.spaces.filtered import FilteredSpace
from _hiercluster.spaces.kd import KDSpace
from hiercluster import _memory
from hiercluster._engines.methods import Method
from hiercluster._threads import Crew
from hiercluster._validation import Floats

EXACT_TIES_UP_TO = 50_000  # Replaying SciPy's arithmetic can take quadratic time.
_LEAF_SIZE = 32


def probe(X: Floats, metric: str, crew: Crew) -> float:
    """The points that a k-d tree examines to find one neighbour."""
    _require_room_for_tree(*X.shape)
    return float(points_per_search(KDTree(_as_positions(X, metric), _LEAF_SIZE, crew)))


def kd_space(
    X: Floats, metric: str, method: Method, points: Points, crew: Crew
) -> tuple[Space, NDArray[np.intp] | None]:
    """The space, and the row of X behind each of its points if it has reordered them."""
    _require_room_for_tree(*X.shape)
    X = np.asarray(X, np.float64)
    if _keeps_ties(method, len(X)):
        return KDSpace(X, metric, method.code, points, crew), None
    # Neighbours in space become neighbours in memory.
    rows = np.asarray(KDTree(_as_positions(X, metric), _LEAF_SIZE, crew).order)
    return KDSpace(X.take(rows, axis=0), metric, method.code, None, crew), rows


def filtered_space(X: Floats, metric: str, method: Method, points: Points, crew: Crew) -> Space:
    d = X.shape[1]
    _memory.require(lambda n: n * (1500 + 12 * d), len(X), "Linkage", "observations")
    exact_points = points if _keeps_ties(method, len(X)) else None
    return FilteredSpace(X, metric, method.code, exact_points, crew)


def _keeps_ties(method: Method, n: int) -> bool:
    return method.is_reducible and n <= EXACT_TIES_UP_TO


def _require_room_for_tree(n: int, d: int) -> None:
    _memory.require(lambda n: n * (300 + 80 * d), n, "Linkage", "observations")


def _as_positions(X: Floats, metric: str) -> NDArray[np.float64]:
    """Points whose euclidean distances rank as the metric's do."""
    positions = np.asarray(X, np.float64)
    if metric == "correlation":
        positions = positions - positions.mean(axis=1, keepdims=True)
    if metric in ("cosine", "correlation"):
        positions = positions / np.linalg.norm(positions, axis=1, keepdims=True)
    return positions
