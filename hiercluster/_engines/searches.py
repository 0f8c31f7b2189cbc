"""When single linkage and threshold cuts use the k-d tree or the float32 screen."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from _hiercluster.neighbors.duplicates import first_equal_rows
from _hiercluster.neighbors.filter_rows import FILTERED_METRICS
from _hiercluster.neighbors.kdtree import KDTree
from _hiercluster.neighbors.probe import points_per_search
from _hiercluster.neighbors.screens import ProductScreen, Screen
from _hiercluster.spanning.boruvka import LEAF_SIZE, MOST_COLUMNS, NORMS
from hiercluster import _memory
from hiercluster._threads import Crew
from hiercluster._validation import Floats
from hiercluster.distance._prepared import Prepared

_LEAST_INDEXED_ROWS = 500
_MOST_INDEXED_ROWS = 2**31 - 1
_LEAST_ROWS_PER_AXIS = 150
_LEAST_SCREENED_COLUMNS = 5


class PointIndex(NamedTuple):
    """A k-d tree over the distinct rows, which are numbered in order of first appearance."""

    tree: KDTree
    distinct_of: NDArray[np.intp]
    metric: str


def index_points(prepared: Prepared, crew: Crew) -> PointIndex | None:
    """The index, or None if the metric or the data would defeat it."""
    n, metric = prepared.n, prepared.metric or ""
    if not _LEAST_INDEXED_ROWS <= n <= _MOST_INDEXED_ROWS or metric not in NORMS:
        return None
    X = prepared.data
    if X is None or X.shape[1] > min(MOST_COLUMNS, n / _LEAST_ROWS_PER_AXIS):
        return None
    _memory.require(lambda rows: rows * (240 + 32 * X.shape[1]), n, "The k-d tree")
    index = build_index(X, metric, crew)
    tree = index.tree
    # Measured: over all its rounds, a search spends this much on each point that it examines, where
    # Prim's algorithm spends n on each row.
    work_per_row = (5 + tree.d / 3) * points_per_search(tree, widening=2.1)
    return index if work_per_row * tree.n < n * n else None


def build_index(X: Floats, metric: str, crew: Crew) -> PointIndex:
    distinct_of = first_equal_rows(X)
    is_first = distinct_of == np.arange(len(X))
    if not is_first.all():
        X, distinct_of = X.compress(is_first, axis=0), (np.cumsum(is_first) - 1)[distinct_of]
    tree = KDTree(X.astype(np.float64, copy=False), LEAF_SIZE, crew)
    return PointIndex(tree, distinct_of, metric)


def product_screen(prepared: Prepared, other_bytes: float, crew: Crew) -> Screen | None:
    """The float32 screen, if it serves the metric, pays, and fits beside `other_bytes`."""
    X = prepared.data if prepared.metric in FILTERED_METRICS else None
    if X is None or X.shape[1] < _LEAST_SCREENED_COLUMNS:
        return None
    if not _memory.fits(8 * X.size + other_bytes):
        return None
    return ProductScreen(prepared.points, X, prepared.metric, crew)
