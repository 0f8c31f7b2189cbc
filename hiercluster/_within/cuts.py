"""A threshold cut, one connected component at a time.

Under a reducible linkage, no cluster at height t spans two components of the pairs within t.
"""

import math

import numpy as np

from _hiercluster.metrics.subsets import Subset
from _hiercluster.neighbors.filter_rows import FILTERED_METRICS
from _hiercluster.spanning.boruvka import NORMS
from _hiercluster.thresholds.small_groups import MOST_MEMBERS, cut_groups
from hiercluster._engines.inputs import Source
from hiercluster._engines.methods import METHODS
from hiercluster._engines.trees import build_tree
from hiercluster._threads import Crew
from hiercluster._within.components import Labels, components_within
from hiercluster.distance import pdist
from hiercluster.distance._prepared import Prepared, prepare
from hiercluster.hierarchy import fcluster

_SMALL_GROUP_WORK = 300_000  # Pairs times Points.cost: past this, a tree of its own is quicker.


def labels_within(source: Source, threshold: float, method: str, crew: Crew) -> Labels:
    """Each row's cluster, numbered in order of first appearance. `threshold` is finite."""
    kind = METHODS[method]
    if (
        not isinstance(source, Prepared)
        or not kind.is_reducible
        or (kind.is_geometric and source.metric != "euclidean")  # The tree explains the refusal.
    ):
        return number_clusters(_leaders_in_tree(source, threshold, method, crew))
    components = components_within(source, threshold, crew)
    if method == "single":
        return components
    return number_clusters(cut_components(source, components, threshold, method, crew))


def cut_components(
    prepared: Prepared, components: Labels, threshold: float, method: str, crew: Crew
) -> Labels:
    """Each row's leader: the first row of its cluster."""
    members, sizes = np.argsort(components, kind="stable"), np.bincount(components)
    starts = np.cumsum(sizes) - sizes
    leaders: Labels = members[starts][components]
    most = max(min(MOST_MEMBERS, math.sqrt(2 * _SMALL_GROUP_WORK / prepared.points.cost)), 2)
    small, code = (sizes > 2) & (sizes <= most), METHODS[method].code
    cut_groups(
        prepared.points, members, starts[small], sizes[small], code, threshold, leaders, crew
    )
    for component in np.flatnonzero(sizes > most):
        rows = members[starts[component] : starts[component] + sizes[component]]
        part = prepared if len(rows) == prepared.n else _subset(prepared, rows)
        if method == "ward" or not _is_narrower(part, threshold):
            leaders[rows] = rows[_leaders_in_tree(part, threshold, method, crew)]
    return leaders


def number_clusters(leaders: Labels) -> Labels:
    labels: Labels = (np.cumsum(leaders == np.arange(len(leaders))) - 1)[leaders]
    return labels


def _leaders_in_tree(source: Source, threshold: float, method: str, crew: Crew) -> Labels:
    clusters = fcluster(build_tree(source, method, crew), threshold, "distance")
    first = np.full(source.n + 1, source.n)
    np.minimum.at(first, clusters, np.arange(source.n))
    return first[clusters]


def _subset(prepared: Prepared, rows: Labels) -> Prepared:
    if prepared.metric in (*NORMS, *FILTERED_METRICS) and (X := prepared.data) is not None:
        return prepare(X[rows], prepared.metric, strict=True)
    return _Part(prepared, rows)


class _Part(Prepared):
    """Some of the rows, under the parameters that were estimated from all."""

    def __init__(self, whole: Prepared, rows: Labels) -> None:
        super().__init__(whole._table, Subset(whole.points, rows), whole.metric, False)
        self._rows = rows

    def undefined_pair(self, i: int, j: int, other: Prepared | None = None) -> ValueError:
        return super().undefined_pair(self._rows[i], self._rows[j])


def _is_narrower(prepared: Prepared, threshold: float) -> bool:
    """Whether the diagonal of the rows' box shows that all pairs are within the threshold."""
    X = prepared.data if prepared.metric in NORMS else None
    return X is not None and bool(pdist([X.min(0), X.max(0)], str(prepared.metric))[0] <= threshold)
