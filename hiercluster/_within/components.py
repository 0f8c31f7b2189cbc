"""The connected components of the pairs within a threshold."""

import math

import numpy as np
from numpy.typing import NDArray

from _hiercluster.graphs.edges import label_components
from _hiercluster.neighbors.filter_rows import FILTERED_METRICS, FilterRows
from _hiercluster.neighbors.screens import PanelScreen, ProductScreen, Screen
from _hiercluster.spanning.boruvka import Boruvka
from _hiercluster.thresholds.components import link_within
from hiercluster import _memory
from hiercluster._engines.searches import PointIndex, index_points
from hiercluster._threads import Crew
from hiercluster._validation import Floats
from hiercluster.distance._prepared import Prepared

Labels = NDArray[np.intp]

_LEAST_SCREENED_ROWS = 500
_MOST_SAMPLED_ROWS = 400
# Costs, in coordinates of a float32 product.
_PAIR_OVERHEAD, _PANEL_COORDINATE, _RESCORED_COORDINATE = 16, 4, 70


def components_within(
    prepared: Prepared, threshold: float, crew: Crew, split: int | None = None
) -> Labels:
    """Number them in order of first appearance. Pairs on one side of `split` may be left out."""
    index = index_points(prepared, crew)
    labels = None if index is None else _by_boruvka(index, threshold, crew)
    if labels is None:
        try:
            edges = link_within(_choose_screen(prepared, threshold, crew), threshold, crew, split)
        except FloatingPointError as pair:
            raise prepared.undefined_pair(*pair.args) from None
        labels = label_components(prepared.n, edges)
    return labels


def _by_boruvka(index: PointIndex, threshold: float, crew: Crew) -> Labels | None:
    if threshold < 0:
        return np.arange(len(index.distinct_of))
    longest = _greatest_square(threshold) if index.metric == "euclidean" else threshold
    forest = Boruvka(index.tree, index.metric, longest, 0, crew)
    if threshold < 1e-140 and forest.n_components < index.tree.n:
        return None  # Squares may have underflowed.
    edges = np.asarray(index.tree.order)[forest.edges["ends"]]
    labels: Labels = label_components(index.tree.n, edges)[index.distinct_of]
    return labels


def _greatest_square(root: float) -> float:
    """The greatest number whose rounded square root is at most `root`."""
    square = root * root * (1 + 1e-15)
    while math.sqrt(square) > root:
        square = math.nextafter(square, 0)
    return square


def _choose_screen(prepared: Prepared, threshold: float, crew: Crew) -> Screen:
    points, n, metric = prepared.points, prepared.n, prepared.metric
    bytes_per_row = 64 + 16 * crew.size
    X = prepared.data if metric in FILTERED_METRICS and n >= _LEAST_SCREENED_ROWS else None
    if X is not None:
        n_axes = _count_screening_axes(X, str(metric), threshold, crew)
        if n_axes and _memory.fits((8 * n_axes + bytes_per_row) * n):
            return ProductScreen(points, X, metric, crew, n_axes)
    _memory.require(lambda rows: points.panel_bytes(rows) + bytes_per_row * rows, n, "The search")
    return PanelScreen(points)


def _count_screening_axes(X: Floats, metric: str, threshold: float, crew: Crew) -> int:
    """How many leading coordinates rule pairs out most cheaply, judging by a sample; 0 if none do.

    Near-duplicates are so much closer than other pairs that a few coordinates tell them apart.
    """
    n, d = X.shape
    picks = np.random.default_rng(0).choice(n, min(n // 16, _MOST_SAMPLED_ROWS), replace=False)
    sample = FilterRows(X[picks], metric, crew)
    rows, upper = np.asarray(sample.rows), np.asarray(sample.upper_norms)
    limit = sample.unit * threshold * (threshold if metric == "euclidean" else 1)
    limit = min(max(limit, 0), 8 * d)
    may_be_beyond = upper[:, None] + upper - 2 * rows @ rows.T > limit
    np.fill_diagonal(may_be_beyond, False)
    errors = (upper - sample.lower_norms) / 2
    costs = {0: float(_PANEL_COORDINATE * d + _PAIR_OVERHEAD)}
    for n_axes in [*(k for k in (16, 24, 32, 48, 64, 96, 128, 192, 256, 512) if k < d), d]:
        part = rows[:, :n_axes]
        lower = np.einsum("ij,ij->i", part, part) - errors
        wasted = may_be_beyond & (lower[:, None] + lower - 2 * part @ part.T <= limit)
        costs[n_axes] = n_axes + _PAIR_OVERHEAD + wasted.mean() * _RESCORED_COORDINATE * (d + 16)
    return min(costs, key=costs.__getitem__)
