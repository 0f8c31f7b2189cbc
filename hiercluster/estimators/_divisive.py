"""Top-down clustering."""

import functools
from collections.abc import Callable
from typing import Any, Self

import numpy as np

from hiercluster._dask import is_dask_array
from hiercluster._engines.diana import diana
from hiercluster._engines.trees import LinkageMatrix
from hiercluster._kmeans.inputs import METRICS, Geometry, as_table
from hiercluster._kmeans.top_down import Planes, TopDown, split_top_down
from hiercluster._parameters import as_count, as_random_state
from hiercluster._threads import start_crew
from hiercluster._validation import is_sparse, require_choice, require_finite
from hiercluster.estimators._observations import Observations, read_observations
from hiercluster.estimators._summaries import medoids
from hiercluster.estimators._tree_model import TreeModel
from hiercluster.tree import Tree


class DivisiveClustering(TreeModel):
    """Top-down hierarchical clustering: the tallest cluster is split in two, again and again.

    Parameters
    ----------
    n_clusters : int, "auto" or None, default 2
        "auto" cuts the largest gap between heights. None goes with `distance_threshold`.
    method : {"kmeans", "diana"}, default "kmeans"
        "kmeans" splits by 2-means, and a cluster's height is the square root of twice its inertia.
        Given a number of clusters, ``fit`` stops there, and the rest of the tree is built on first
        use. A new row follows the splits down. It takes arrays, sparse rows and Dask arrays.

        "diana" grows a splinter group from the remotest member, and a cluster's height is its
        diameter. It takes any metric, and quadratic time. A new row joins the cluster at the least
        mean distance.
    metric : str or callable, default "euclidean"
        For "diana", as in `AgglomerativeClustering`. For "kmeans", "euclidean" or "cosine", which
        clusters the rows at length 1.
    distance_threshold : float, optional
        Split every cluster that is at least this tall.
    metric_params, scale
        As in `AgglomerativeClustering`.
    random_state : int, RandomState or Generator, optional
        The seed of "kmeans". By default, NumPy's global state.

    Attributes
    ----------
    labels_, n_clusters_, linkage_matrix_, tree_, cluster_centers_, medoid_indices_
        As in `AgglomerativeClustering`. After "kmeans" on a Dask array, `labels_` is a lazy Dask
        array, and the tree's leaves are the clusters.

    Examples
    --------
    >>> model = DivisiveClustering(2, method="diana").fit([[0], [1], [7], [10]])
    >>> model.labels_.tolist(), model.distances_.tolist()
    ([0, 0, 1, 1], [1.0, 3.0, 10.0])
    """

    _top: TopDown | None
    _planes: Planes | None

    def __init__(
        self,
        n_clusters: int | str | None = 2,
        *,
        method: str = "kmeans",
        metric: Any = "euclidean",
        distance_threshold: float | None = None,
        metric_params: dict[str, Any] | None = None,
        scale: str | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.method = method
        self.metric = metric
        self.distance_threshold = distance_threshold
        self.metric_params = metric_params
        self.scale = scale
        self.random_state = random_state

    def fit(self, X: Any, y: object = None) -> Self:
        """Split the rows.

        Parameters
        ----------
        X : array_like, DataFrame, sparse matrix or Dask array of shape (n, d)
            Observations, one per row; or distances, with ``metric="precomputed"``.
        y
            Ignored.
        """
        method = require_choice(self.method, ["kmeans", "diana"], "method")
        rows = read_observations(X, self.metric, self.metric_params, self.scale)
        self._check_cut(rows.n)
        if method == "diana":
            self._fit_diana(X, rows.gathered())
            return self
        if rows.metric not in METRICS or rows.keywords:
            raise ValueError(
                "method='kmeans' takes metric='euclidean' or 'cosine', with no metric_params. "
                f"For metric={self.metric!r}, use method='diana'."
            )
        seed = int(as_random_state(self.random_state).randint(2**31))
        (self._fit_blocks if is_dask_array(X) else self._fit_kmeans)(X, rows, seed)
        return self

    def _fit_diana(self, X: Any, rows: Observations) -> None:
        prepared = rows.prepared()
        with start_crew("DIANA") as crew:
            Z = diana(prepared, crew)
            k = self._count_clusters(Z)
            known: dict[str, Any] = {"linkage_matrix": Z}
            labels = Tree(Z).cut(k)
            if rows.metric == "precomputed":
                known["medoids"] = medoids(prepared.points, labels, crew)
        self._top = self._planes = None
        self._record(X, rows, "average", labels, k, **known)

    def _fit_kmeans(self, X: Any, rows: Observations, seed: int) -> None:
        table, known = _working_table(rows), {}
        if self.n_clusters is None or self.n_clusters == "auto":
            Z = known["linkage_matrix"] = split_top_down(table, 1, seed).linkage_matrix(table)
            k = self._count_clusters(Z)
        else:
            k = int(self.n_clusters)
        self._top = top = split_top_down(table, k, seed)
        self._planes = top.planes
        self._record(X, rows, "ward", top.labels.astype(np.intp), k, **known)

    def _fit_blocks(self, X: Any, rows: Observations, seed: int) -> None:
        from hiercluster._kmeans.distributed import DaskData
        from hiercluster._kmeans.distributed_top_down import split_dask_top_down

        k = as_count(self.n_clusters, "On a Dask array, n_clusters")
        with start_crew("Top-down K-means") as crew:
            top = split_dask_top_down(DaskData(rows.cells, None, _geometry(rows), crew), k, seed)
        self._top, self._planes = None, top.planes
        self._record(X, rows, "ward", top.labels, k, linkage_matrix=top.linkage_matrix)

    def _whole_tree(self) -> LinkageMatrix:
        assert self._top is not None
        return self._top.linkage_matrix(_working_table(self._training))

    def _labeller(self) -> Callable[[Observations], Any]:
        if self._planes is None:
            return super()._labeller()
        return functools.partial(_descend, self._planes)


def _geometry(rows: Observations) -> Geometry:
    return Geometry(rows.scaling, rows.metric == "cosine")


def _working_table(rows: Observations) -> Any:
    table = as_table(rows.cells)
    if not is_sparse(table):
        require_finite(table, "X", rows.names, "use method='diana' and metric='nan_euclidean'")
    return _geometry(rows).apply(table, rows.names)


def _descend(planes: Planes, new: Observations) -> Any:
    return np.array(planes.predict(_working_table(new)) if new.n else [], np.intp)
