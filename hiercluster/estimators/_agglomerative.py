"""Bottom-up clustering, with scikit-learn's interface."""

import math
from typing import Any, Self

import numpy as np

from _hiercluster.tree.numbering import undo_last_merges
from hiercluster._engines.constrained import constrained_linkage
from hiercluster._engines.inputs import Source, read_source
from hiercluster._engines.methods import METHODS
from hiercluster._engines.single import single_from_points
from hiercluster._engines.trees import LinkageMatrix, build_tree
from hiercluster._parameters import as_flag
from hiercluster._threads import Crew, start_crew
from hiercluster._validation import require_choice
from hiercluster._within import cluster_within
from hiercluster.distance._prepared import Prepared
from hiercluster.estimators._observations import Observations, read_observations
from hiercluster.estimators._summaries import medoids
from hiercluster.estimators._tree_model import TreeModel
from hiercluster.hierarchy._merges import read_rows

# Under these, scikit-learn's single linkage orders each merge's children by Prim's walk and not by
# number, and its labels follow from that order.
_WALKED_METRICS = (
    *("braycurtis", "canberra", "chebyshev", "cityblock", "dice", "euclidean", "hamming"),
    *("jaccard", "minkowski", "rogerstanimoto", "russellrao", "sokalsneath"),
)


class AgglomerativeClustering(TreeModel):
    """Bottom-up hierarchical clustering: scikit-learn's estimator, with more to ask of it.

    It takes arrays, DataFrames and SciPy sparse rows. The model keeps a copy of the rows, from
    which it works out centres, medoids and predictions when they are first asked for.

    Parameters
    ----------
    n_clusters : int, "auto" or None, default 2
        "auto" cuts the largest gap between merge heights. None goes with `distance_threshold`.
    metric : str or callable, default "euclidean"
        Any metric of `hiercluster.distance.pdist`, or "precomputed" for square or condensed
        distances. A function that requires two arguments is given two rows. One that requires only
        one is given the table, as in scikit-learn, and returns the square matrix.
    memory, compute_distances
        Accepted for scikit-learn's sake. Nothing is cached on disk, and `distances_` is always set.
    connectivity : array_like or sparse matrix of shape (n, n), or callable, optional
        A graph, or a function from the scaled rows to one. Only connected clusters may merge.
    compute_full_tree : "auto" or bool, default "auto"
        False, with `distance_threshold`, finds the clusters by `hiercluster.cluster_within`,
        numbers them in order of first appearance, and leaves the tree until it is asked for. The
        tree is never partial.
    linkage : {"ward", "complete", "average", "single", "weighted", "centroid", "median"}
        How far apart two clusters are. Ward, centroid and median need euclidean distances.
    distance_threshold : float, optional
        Clusters do not merge at or above this height, which is in scaled units.
    metric_params : dict, optional
        The metric's keywords, such as ``{"p": 3}``.
    scale : {"standard", "minmax", "robust", "unit"}, optional
        Scale each column, or with "unit" each row, before clustering and before predicting.

    Attributes
    ----------
    labels_ : ndarray of shape (n,)
        Each row's cluster, counting from 0.
    n_clusters_ : int
    linkage_matrix_ : ndarray of shape (n - 1, 4)
    tree_ : Tree
        For other cuts and for export, with the table's row names.
    cluster_centers_ : ndarray of shape (n_clusters_, d)
        Means, in the units of `X`. Under "gower", a column of categories has the commonest.
    medoid_indices_ : ndarray of shape (n_clusters_,)
        The position in `X` of each cluster's most central row.
    children_, distances_, n_leaves_, n_connected_components_, n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> model = AgglomerativeClustering("auto").fit([[0, 0], [0, 2], [9, 0], [9, 2]])
    >>> model.labels_.tolist(), model.predict([[7, 7]]).tolist()
    ([1, 1, 0, 0], [0])
    """

    def __init__(
        self,
        n_clusters: int | str | None = 2,
        *,
        metric: Any = "euclidean",
        memory: Any = None,
        connectivity: Any = None,
        compute_full_tree: bool | str = "auto",
        linkage: str = "ward",
        distance_threshold: float | None = None,
        compute_distances: bool = False,
        metric_params: dict[str, Any] | None = None,
        scale: str | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.memory = memory
        self.connectivity = connectivity
        self.compute_full_tree = compute_full_tree
        self.linkage = linkage
        self.distance_threshold = distance_threshold
        self.compute_distances = compute_distances
        self.metric_params = metric_params
        self.scale = scale

    def fit(self, X: Any, y: object = None) -> Self:
        """Build the tree and cut it.

        Parameters
        ----------
        X : array_like, DataFrame or sparse matrix of shape (n, d)
            Observations, one per row; or distances, with ``metric="precomputed"``.
        y
            Ignored.
        """
        method = require_choice(self.linkage, METHODS, "linkage")
        as_flag(self.compute_distances, "compute_distances")
        if self.compute_full_tree != "auto":
            as_flag(self.compute_full_tree, 'compute_full_tree, unless it is "auto",')
        rows = read_observations(X, self.metric, self.metric_params, self.scale)
        self._check_cut(rows.n)
        is_treeless = not self.compute_full_tree and self.connectivity is None
        if is_treeless and self.distance_threshold and not rows.has_matrix:
            self._fit_within(X, rows, method, self.distance_threshold)
        else:
            self._fit_tree(X, rows.gathered(), method)
        return self

    def _fit_within(self, X: Any, rows: Observations, method: str, threshold: float) -> None:
        table, metric, keywords = rows.arguments()
        labels = cluster_within(table, math.nextafter(threshold, 0), method, metric, **keywords)
        self.n_connected_components_ = 1
        self._record(X, rows, method, labels, int(labels.max()) + 1)

    def _fit_tree(self, X: Any, rows: Observations, method: str) -> None:
        source: Source
        is_oriented, n_components = False, 1
        with start_crew("Clustering") as crew:
            if self.connectivity is not None:
                source, graph = rows.prepared(), self.connectivity
                graph = graph(rows.scaled()) if callable(graph) else graph
                Z, n_components = constrained_linkage(source, method, graph, crew)
            elif is_oriented := method == "single" and rows.metric in _WALKED_METRICS:
                source = _read(rows, crew)
                assert isinstance(source, Prepared)
                Z = single_from_points(source, crew, oriented=True)
            else:
                source = _read(rows, crew)
                Z = build_tree(source, method, crew)
            merges = read_rows(Z, "The tree", check_counts=False)
            k = self._count_clusters(Z, may_fall=not METHODS[method].is_reducible)
            labels = undo_last_merges(merges, k, self._would_stop_early(k, rows.n))
            known = {"linkage_matrix": Z, "children": merges.children}
            if rows.metric == "precomputed":
                known["medoids"] = medoids(source.points, labels, crew)
        if is_oriented:
            Z[:, 0], Z[:, 1] = np.minimum(*merges.children.T), np.maximum(*merges.children.T)
        self.n_connected_components_ = n_components
        self._record(X, rows, method, labels, k, **known)

    def _would_stop_early(self, k: int, n: int) -> bool:
        """Whether scikit-learn would, in which case it numbers the clusters differently."""
        if self.connectivity is None or self.n_clusters != k:
            return False
        if self.compute_full_tree == "auto":
            return k >= max(100, 0.02 * n)
        return not self.compute_full_tree

    def _whole_tree(self) -> LinkageMatrix:
        with start_crew("Clustering") as crew:
            return build_tree(_read(self._rows, crew), self._method, crew)


def _read(rows: Observations, crew: Crew) -> Source:
    table, metric, keywords = rows.arguments()
    return read_source(table, metric, crew, **keywords)
