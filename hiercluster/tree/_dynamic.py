"""The dynamic hybrid cut (Langfelder, Zhang and Horvath, 2008)."""

import functools
import itertools
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from _hiercluster.metrics.groups import Rectangle, Reduction
from _hiercluster.metrics.points import Points
from _hiercluster.tree.branches import Branches
from hiercluster._threads import Crew
from hiercluster.hierarchy._merges import Merges

Indices = NDArray[np.intp]

# By `deep_split`: how far from the base height to the ceiling a cluster's core may scatter.
SCATTER_SHARES = 0.64, 0.73, 0.82, 0.91, 0.95
_BASE_QUANTILE = 0.05
_CEILING_SHARE = 0.99
_GAP_SHARE = 0.75
_BATCH_BYTES = 16_000_000
_PAIRS_CHECKED = 16
_LEEWAY = 0.01  # Heights may have been rounded on their way through a file.


def describes(points: Points, merges: Merges, crew: Crew) -> bool:
    """Whether these are the tree's distances: under every method, two leaves merge at theirs."""
    twigs = np.flatnonzero((merges.children < merges.n).all(axis=1))
    twigs = twigs[merges.heights[twigs].argsort()[-_PAIRS_CHECKED:]]
    left, right = merges.children[twigs].T.astype(np.intp, order="C")
    found = _sums(points, left, right, np.arange(len(twigs), dtype=np.intp), crew).diagonal()
    heights = merges.heights[twigs]
    return bool((abs(found - heights) <= _LEEWAY * abs(heights).max()).all())


def dynamic_cut(
    merges: Merges,
    order: Indices,
    heights: NDArray[np.float64],
    points: Points,
    min_size: int,
    deep_split: int,
    crew: Crew,
) -> Indices:
    """`order` lists the rows from lowest to highest, and `heights` has their heights."""
    if heights[-1] == heights[0]:  # There are no branches to tell apart.
        return np.full(merges.n, 0 if merges.n >= min_size else -1, np.intp)
    base = heights[max(round(_BASE_QUANTILE * len(heights)), 1) - 1]
    ceiling = base + _CEILING_SHARE * (heights[-1] - base)
    span, share = ceiling - base, SCATTER_SHARES[deep_split]
    branches = Branches(
        merges, points, crew, min_size, base + share * span, _GAP_SHARE * (1 - share) * span
    )
    n_taken = heights.searchsorted(ceiling, side="right")
    branches.grow(order[:n_taken], heights[:n_taken], ceiling)

    clusters = _Clusters(merges, branches.clusters, points, crew)
    labels = np.full(merges.n, -1, np.intp)
    labels[clusters.members] = clusters.labels
    for loose, teams, permitted in _leftovers(merges, branches, clusters):
        sizes = np.diff(teams, append=len(loose))
        means = np.add.reduceat(clusters.mean_distances(loose, permitted), teams, axis=1) / sizes
        nearest, distances = permitted.start + means.argmin(axis=0), means.min(axis=0)
        for team in np.flatnonzero(distances >= ceiling):
            if distances[team] >= clusters.radius(nearest[team]):
                nearest[team] = -1
        labels[loose] = nearest.repeat(sizes)
    return _by_falling_size(labels)


class _Clusters:
    """The clusters of the first stage, numbered from left to right."""

    def __init__(self, merges: Merges, tops: Indices, points: Points, crew: Crew) -> None:
        leaves = merges.leaves()
        self.members = leaves[tops[leaves] >= 0]
        is_first = np.diff(tops[self.members], prepend=-1) != 0
        self.labels = is_first.cumsum(dtype=np.intp) - 1
        self.bounds = np.append(np.flatnonzero(is_first), len(self.members))
        self.places = np.flatnonzero(tops[leaves] >= 0)[is_first]
        self.radius = functools.cache(self._radius)
        self._points, self._crew = points, crew

    def batch_size(self, n_clusters: int) -> int:
        return 1 + _BATCH_BYTES // (8 * n_clusters + int(self._points.panel_bytes(1024)) // 1024)

    def mean_distances(self, rows: Indices, clusters: range) -> NDArray[np.float64]:
        """From each of these clusters to each of these points."""
        bounds = self.bounds[clusters.start : clusters.stop + 1]
        members = self.members[bounds[0] : bounds[-1]]
        labels = self.labels[bounds[0] : bounds[-1]] - clusters.start
        sums = _sums(self._points, rows, members, labels, self._crew)
        if not np.isfinite(sums).all():
            row = rows[[np.isfinite(sums).all(axis=0).argmin()]]
            each = _sums(
                self._points, row, members, np.arange(len(members), dtype=np.intp), self._crew
            )
            raise FloatingPointError(int(row[0]), int(members[np.isfinite(each).argmin()]))
        means: NDArray[np.float64] = sums / np.diff(bounds)[:, None]
        return means

    def _radius(self, cluster: int) -> float:
        """The greatest mean distance from one member to the others."""
        members = self.members[self.bounds[cluster] : self.bounds[cluster + 1]]
        batches = np.array_split(members, -(-len(members) // self.batch_size(1)))
        itself = range(cluster, cluster + 1)
        greatest = max(self.mean_distances(batch, itself).max() for batch in batches)
        return float(greatest) * len(members) / (len(members) - 1)


def _sums(
    points: Points, rows: Indices, members: Indices, labels: Indices, crew: Crew
) -> NDArray[np.float64]:
    """The total distance from each group of members to each row. `labels` rise from 0."""
    sums = np.zeros((labels[-1] + 1, len(rows)))
    sweep = Rectangle(points, members, labels, points.panel(rows), sums, crew)
    sweep.run(Reduction.SUM, points.n, crew, crew.progress, 0)
    return sums


def _leftovers(
    merges: Merges, branches: Branches, clusters: _Clusters
) -> Iterator[tuple[Indices, Indices, range]]:
    """Batches of loose points, where each team that moves as one starts, and what they may join."""
    loose = np.flatnonzero(branches.homes >= 0)
    homes, groups = branches.homes[loose], branches.groups[loose]
    starts = merges.starts()[homes]
    first, stop = clusters.places.searchsorted([starts, starts + merges.sizes[homes]])
    teams = np.where(groups < 0, loose, merges.n + groups)
    order = np.lexsort((teams, stop, first))
    loose, teams, first, stop = loose[order], teams[order], first[order], stop[order]

    team_starts = np.flatnonzero(np.diff(teams, prepend=-1))
    changes = np.flatnonzero(np.diff(first * merges.n + stop, prepend=-1, append=-1))
    for begin, end in itertools.pairwise(changes.tolist()):
        permitted = range(first[begin], stop[begin])
        while begin < end:
            goal = min(begin + clusters.batch_size(len(permitted)), end)
            low, high = team_starts.searchsorted([begin, goal])
            until = team_starts[high] if high < len(team_starts) else end
            yield loose[begin:until], team_starts[low:high] - begin, permitted
            begin = until


def _by_falling_size(labels: Indices) -> Indices:
    sizes = np.bincount(labels[labels >= 0])
    ranks = np.full(len(sizes) + 1, -1, np.intp)
    ranks[np.argsort(-sizes, kind="stable")] = np.arange(len(sizes))
    return ranks[labels]
