"""Runs the spaces that keep centroids instead of distances."""

import numpy as np
from numpy.typing import NDArray

from _hiercluster.metrics.points import Points
from _hiercluster.neighbors.kdtree import KDTree
from _hiercluster.neighbors.probe import points_per_search
from _hiercluster.spaces.filtered import FilteredSpace
from _hiercluster.spaces.kd import KDSpace
from hiercluster import _memory
from hiercluster._engines.methods import (
    EXACT_HEAP_TIES_UP_TO,
    EXACT_TIES_UP_TO,
    Merges,
    Method,
    merges_in,
)
from hiercluster._scaling import unit_rows
from hiercluster._threads import Crew
from hiercluster._validation import Floats
from hiercluster.distance._pairwise import cdist

_MOST_SCANNED_VALUES = 60_000
# Places in a table that follow no period of its rows.
_SAMPLE = np.arange(32) ** 2 * 2**0.5 % 1
_LEAF_SIZE = 32
_RUN_SIZE = 64
_REGION_SIZE = 16_384
_MOST_REGION_AXES = 4  # With more, most points are too near a region's edge to merge in it.


def probe(X: Floats, metric: str, crew: Crew) -> float:
    """The points that a k-d tree examines to find one neighbour."""
    _require_room_for_tree(*X.shape)
    return float(points_per_search(KDTree(_as_positions(X, metric), _LEAF_SIZE, crew)))


def unresolved_share(X: Floats, metric: str) -> float:
    """The share of pairs whose squared distance is within the error of a float32 product."""
    sample = _as_positions(X[(_SAMPLE * len(X)).astype(np.intp)], metric)
    centre = np.sort(sample, axis=0)[len(sample) // 2]
    squares = cdist(sample, np.vstack([centre, sample]), "sqeuclidean")
    errors = squares[:, :1] * (X.shape[1] + 19) * 2.0**-23
    return np.count_nonzero((squares > 0) & (squares < errors)) / squares.size


def merge_in_kd_tree(X: Floats, metric: str, method: Method, points: Points, crew: Crew) -> Merges:
    _require_room_for_tree(*X.shape)
    X = np.asarray(X, np.float64)
    if _keeps_ties(method, len(X)):
        return merges_in(KDSpace(X, metric, method.code, points, crew))

    # The order is free, so neighbours in space can be neighbours in memory.
    by_regions = method.is_reducible and X.shape[1] <= _MOST_REGION_AXES
    tree = KDTree(_as_positions(X, metric), _REGION_SIZE if by_regions else _RUN_SIZE, crew)
    rows = np.asarray(tree.order)
    X = X.take(rows, axis=0)
    earlier = _merge_in_regions(X, tree, metric, method, crew) if by_regions else None
    pairs, heights = merges_in(KDSpace(X, metric, method.code, None, crew, earlier))
    return rows[pairs], heights


def merge_by_filter(X: Floats, metric: str, method: Method, points: Points, crew: Crew) -> Merges:
    d = X.shape[1]
    _memory.require(lambda n: n * (1500 + 12 * d), len(X), "Linkage", "observations")
    exact_points = points if _keeps_ties(method, len(X)) else None
    most_scanned = _MOST_SCANNED_VALUES // (d + 10)
    return merges_in(FilteredSpace(X, metric, method.code, exact_points, crew, most_scanned))


def _merge_in_regions(X: Floats, tree: KDTree, metric: str, method: Method, crew: Crew) -> Merges:
    """The merges that each leaf of the tree can make alone, in parallel and within the cache."""
    made: dict[int, Merges] = {}

    def merge_region(region: int, _worker: int) -> None:
        leaf = tree.n_leaves + region
        start, stop, alone = tree.start[leaf], tree.stop[leaf], Crew(1, None, None)
        space = KDSpace(X[start:stop], metric, method.code, None, alone, fence=_cell(tree, leaf))
        pairs, heights = merges_in(space)
        made[region] = pairs + start, heights
        crew.progress = len(made) / tree.n_leaves / 2

    crew.for_each(merge_region, tree.n_leaves)
    pairs, heights = zip(*(made[region] for region in range(tree.n_leaves)), strict=True)
    return np.concatenate(pairs), np.concatenate(heights)


def _cell(tree: KDTree, node: int) -> NDArray[np.float64]:
    """The corners of the box that the splits above a node leave to it."""
    corners = np.repeat([[-np.inf], [np.inf]], tree.d, axis=1)
    for level in range(tree.depth, 0, -1):
        parent, is_right = node >> level, node >> (level - 1) & 1
        corners[1 - is_right, tree.axis[parent]] = tree.split[parent]
    return corners


def _keeps_ties(method: Method, n: int) -> bool:
    return n <= (EXACT_TIES_UP_TO if method.is_reducible else EXACT_HEAP_TIES_UP_TO)


def _require_room_for_tree(n: int, d: int) -> None:
    _memory.require(lambda n: n * (300 + 80 * d), n, "Linkage", "observations")


def _as_positions(X: Floats, metric: str) -> NDArray[np.float64]:
    """Points whose euclidean distances rank as the metric's do."""
    positions = np.asarray(X, np.float64)
    if metric == "correlation":
        positions = positions - positions.mean(axis=1, keepdims=True)
    return unit_rows(positions) if metric in ("cosine", "correlation") else positions
