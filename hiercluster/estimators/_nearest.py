"""The cluster that a linkage finds nearest to a new row."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hiercluster._engines.methods import METHODS
from hiercluster._threads import start_crew
from hiercluster._validation import as_observations, is_sparse
from hiercluster.distance import squareform
from hiercluster.distance._groups import How, Indices, to_groups_in_slabs
from hiercluster.distance._prepared import prepare_against
from hiercluster.distance._stored import stored_to_groups
from hiercluster.estimators._observations import Observations
from hiercluster.estimators._summaries import Vector, cluster_sums
from hiercluster.hierarchy._merges import Merges

_HALVING = ("weighted", "median")  # Both parts of a cluster count alike, whatever their sizes.
_REDUCTIONS: dict[str, How] = {"single": "min", "complete": "max"}
_DEEPEST = 64  # A member this deep in its cluster weighs less than round-off.
_FEWEST_STACKED = 1000


class Assigner:
    """What it takes to label new rows, worked out once. Few methods need to call `tree`."""

    def __init__(
        self, training: Observations, labels: Indices, method: str, tree: Callable[[], Merges]
    ) -> None:
        self.training = training
        self.how = _REDUCTIONS.get(method, "sum")
        self.is_geometric = METHODS[method].is_geometric
        sizes = np.bincount(labels)
        k = len(sizes)
        # Members that count alike form a group. A cluster's score is the weighted sum of its
        # groups' scores, less its spread, times its factor.
        self.groups, self.starts = labels, np.arange(k)
        self.weights = 1 / sizes if self.how == "sum" else np.ones(k)
        self.spreads = np.zeros(k)
        self.factors = sizes / (sizes + 1) if method == "ward" else np.ones(k)
        shares: Any = 1 / sizes[labels]
        if method in _HALVING:
            depths = _depths_in_clusters(tree(), labels, k)
            shares = 0.5**depths
            keys, self.groups = np.unique(labels * (_DEEPEST + 1) + depths, return_inverse=True)
            clusters, group_depths = np.divmod(keys, _DEEPEST + 1)
            self.starts, self.weights = clusters.searchsorted(np.arange(k)), 0.5**group_depths
        if self.is_geometric and not training.has_matrix:
            self.members = cluster_sums(training.scaled(), labels, k, shares)
            self.groups = self.starts = np.arange(k)
            self.weights = np.ones(k)
        elif self.is_geometric:
            self.spreads = _spreads(tree(), labels, sizes, method)
        elif not training.has_matrix:
            self.members = training.named()

    def label(self, new: Observations) -> Indices:
        labels = np.empty(new.n, np.intp)
        for rows, scores in self._to_groups(new) if new.n else ():
            scores *= self.weights[:, None]
            if len(scores) > len(self.starts):
                scores = np.add.reduceat(scores, self.starts)
            if self.is_geometric:
                scores -= self.spreads[:, None]
                scores *= self.factors[:, None]
            labels[rows] = scores.argmin(axis=0)
        return labels

    def _to_groups(self, new: Observations) -> Iterator[tuple[Any, NDArray[np.float64]]]:
        """Some rows, and their scores as (groups, rows). Geometric methods square distances."""
        n_groups = len(self.weights)
        if new.has_matrix:
            for some, distances in self._matrices(new):
                if self.is_geometric:
                    distances = np.square(as_observations(distances))
                yield some, stored_to_groups(distances, self.groups, n_groups, self.how).T
            return
        points, members = prepare_against(new.named(), self.members, new.metric, **new.keywords)
        with start_crew("Predicting") as crew:
            for rows, slab in to_groups_in_slabs(
                points, members, self.groups, n_groups, self.how, crew
            ):
                yield rows, np.square(slab) if self.is_geometric else slab

    def _matrices(self, new: Observations) -> Iterator[tuple[slice, Any]]:
        if new.metric == "precomputed":
            yield slice(None), new.named()
            return
        # The user's function measures one table, so new rows are stacked on the old.
        old, rows, n = self.training.scaled(), new.scaled(), self.training.n
        height = max(n, _FEWEST_STACKED)
        for top in range(0, new.n, height):
            some = slice(top, top + height)
            matrix = np.asarray(new.metric(_stack(old, rows[some]), **new.keywords))
            yield some, (squareform(matrix) if matrix.ndim == 1 else matrix)[n:, :n]


def _stack(upper: Any, lower: Any) -> Any:
    if not (is_sparse(upper) or is_sparse(lower)):
        return np.vstack([upper, lower])
    from scipy.sparse import csr_array, vstack

    return vstack([csr_array(upper), csr_array(lower)], format="csr")


def _depths_in_clusters(merges: Merges, labels: Indices, k: int) -> Indices:
    """How many merges lie between each leaf and the root of its cluster."""
    depths = np.empty(2 * merges.n - 1, np.intp)
    depths[merges.children] = merges.depths()[:, None] + 1
    depths = depths[: merges.n]
    shallowest = np.full(k, merges.n)
    np.minimum.at(shallowest, labels, depths)
    depths -= shallowest[labels]
    # Weights of 2^-depth add up to 1 when depths count from the root.
    above = np.log2(np.bincount(labels, 0.5**depths)).round().astype(np.intp)
    return np.minimum(depths + above[labels], _DEEPEST)


def _spreads(merges: Merges, labels: Indices, sizes: Indices, method: str) -> Vector:
    """Each cluster's weighted mean squared distance from its centre, to which each merge adds."""
    n, n_kept = merges.n, merges.n - len(sizes)
    owners = labels[merges.leaves()[merges.starts()[n : n + n_kept]]]
    if method == "ward":
        shares = 0.5 / sizes[owners]
    elif method == "centroid":
        left, right = merges.sizes[merges.children[:n_kept]].T
        shares = left * (right / (left + right)) / sizes[owners]
    else:
        depths, roots = merges.depths()[:n_kept], np.full(len(sizes), n)
        np.minimum.at(roots, owners, depths)
        shares = 0.25 * 0.5 ** (depths - roots[owners])
    return np.bincount(owners, shares * merges.heights[:n_kept] ** 2, len(sizes)).astype(float)
