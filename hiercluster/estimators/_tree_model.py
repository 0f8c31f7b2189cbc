"""What bottom-up and top-down models share: a tree, a cut of it, and their use on new rows."""

import functools
from collections.abc import Callable
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from hiercluster._dask import is_dask_array, row_blocks, rows_numbered, task
from hiercluster._engines.trees import LinkageMatrix
from hiercluster._parameters import as_count, as_non_negative, require_enough_rows
from hiercluster._threads import start_crew
from hiercluster._validation import is_sparse, require_choice
from hiercluster.distance._groups import Indices
from hiercluster.estimators._base import Clusterer
from hiercluster.estimators._model_tree import ModelTree
from hiercluster.estimators._nearest import Assigner
from hiercluster.estimators._observations import Observations
from hiercluster.estimators._summaries import means, means_of_blocks, medoids, mixed_centres
from hiercluster.tree import Tree

T = TypeVar("T")

_GAP_METRICS = ("gower", "nan_correlation", "nan_euclidean")


class TreeModel(Clusterer):
    """Whatever ``fit`` does not need is worked out on first use, from a copy of the rows."""

    n_clusters: int | str | None
    distance_threshold: float | None
    metric: Any
    metric_params: dict[str, Any] | None
    scale: str | None

    labels_: Any
    n_clusters_: int
    n_leaves_: int
    _training: Observations
    _method: str  # The linkage by which new rows are placed.
    _known: dict[str, Any]

    def fit(self, X: Any, y: object = None) -> Self:
        raise NotImplementedError

    def fit_predict(self, X: Any, y: object = None) -> Any:
        """Fit, and return each row's cluster."""
        return self.fit(X).labels_

    def predict(self, X: Any) -> Any:
        """Return the cluster that the model's own linkage and metric find nearest to each row.

        The clusters do not change, and a training row need not get its label in `labels_`.

        Parameters
        ----------
        X : array_like, DataFrame, sparse array or Dask array of shape (m, d)
            New rows, in the units of ``fit``. With ``metric="precomputed"``, their distances to the
            n training rows. A Dask array gives a lazy one.
        """
        self._require_fitted()
        if is_dask_array(X):
            blocks = row_blocks(X)
            self._require_same_columns(X, X.shape[1])
            label = functools.partial(
                _label_block, self._labeller(), self._training._replace(cells=None)
            )
            pairs = zip(blocks.parts, blocks.starts, strict=False)
            return blocks.join([task(label, part, start) for part, start in pairs], np.intp)
        if hasattr(X, "columns"):  # A column too many is the better reason to give, if it has text.
            self._require_same_columns(X, X.shape[1])
        new = self._training.alike(X)
        if not hasattr(X, "columns"):
            self._require_same_columns(X, new.cells.shape[1])
        return self._labeller()(new)

    @property
    def linkage_matrix_(self) -> LinkageMatrix:
        """The whole tree in SciPy's form."""
        return self._once("linkage_matrix", self._whole_tree)

    @property
    def tree_(self) -> Tree:
        """The whole tree, with the table's row names and the model's metric and scaling."""
        return self._once("tree", self._tree)

    @property
    def children_(self) -> NDArray[np.intp]:
        """The two nodes that each merge joins. Merge i makes node n + i."""
        return self._once("children", lambda: self.linkage_matrix_[:, :2].astype(np.intp))

    @property
    def distances_(self) -> NDArray[np.float64]:
        """The height of each merge."""
        return self._once("distances", lambda: self.linkage_matrix_[:, 2].copy())

    @property
    def cluster_centers_(self) -> NDArray[Any]:
        """Each cluster's mean, in the table's units and skipping gaps."""
        return self._once("centres", self._centres)

    @property
    def medoid_indices_(self) -> Indices:
        """The row of each cluster that has the least total distance to the others."""
        return self._once("medoids", self._medoids)

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        if "_known" in state:
            state["_known"] = {k: v for k, v in self._known.items() if isinstance(v, np.ndarray)}
        return state

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        is_stored = self.metric == "precomputed"
        tags.input_tags.pairwise = is_stored
        tags.input_tags.allow_nan = self.metric in _GAP_METRICS
        tags.input_tags.sparse = self.scale in (None, "unit") and not is_stored
        return tags

    @property
    def _rows(self) -> Observations:
        return self._once("rows", self._training.gathered)

    def _whole_tree(self) -> LinkageMatrix:
        """Build the tree that ``fit`` did without."""
        raise NotImplementedError

    def _tree(self) -> Tree:
        is_spherical = self._method == "ward" and self._training.metric == "cosine"  # 2-means.
        return ModelTree(self.linkage_matrix_, self._training, self.n_features_in_, is_spherical)

    def _check_cut(self, n_rows: int) -> None:
        if (self.n_clusters is None) == (self.distance_threshold is None):
            raise ValueError(
                "Exactly one of n_clusters and distance_threshold has to be set, and the other "
                "needs to be None."
            )
        if self.n_clusters is None:
            if self.distance_threshold != np.inf:
                as_non_negative(self.distance_threshold, "distance_threshold")
        elif isinstance(self.n_clusters, str):
            require_choice(self.n_clusters, ["auto"], "n_clusters")
        else:
            require_enough_rows(n_rows, as_count(self.n_clusters, "n_clusters"))

    def _count_clusters(self, Z: LinkageMatrix, *, may_fall: bool = False) -> int:
        """If `may_fall`, a merge above one that reaches the threshold is undone too."""
        if self.distance_threshold is not None:
            heights = Tree(Z).heights if may_fall else Z[:, 2]
            return int(np.count_nonzero(heights >= self.distance_threshold)) + 1
        if self.n_clusters == "auto":
            return Tree(Z).largest_gap()
        return as_count(self.n_clusters, "n_clusters")

    def _record(
        self, X: Any, rows: Observations, method: str, labels: Any, n_clusters: int, **known: Any
    ) -> None:
        """Finish a fit. `known` has the values of `_once` that it has found on its way."""
        self._training, self._method, self._known = rows.detached(), method, known
        self.labels_, self.n_clusters_, self.n_leaves_ = labels, n_clusters, rows.n
        self._record_columns(X, rows.d)

    def _once(self, name: str, compute: Callable[[], T]) -> T:
        self._require_fitted()
        if name not in self._known:
            self._known[name] = compute()
        value: T = self._known[name]
        return value

    def _labeller(self) -> Callable[[Observations], Any]:
        def assigner() -> Assigner:
            labels = np.asarray(self.labels_)
            return Assigner(self._rows, labels, self._method, lambda: self.tree_._merges)

        return self._once("assigner", assigner).label

    def _centres(self) -> NDArray[Any]:
        cells = self._training.cells
        if is_dask_array(cells):
            return means_of_blocks(cells, self.labels_, self.n_clusters_)
        if self._training.metric == "gower":
            return mixed_centres(cells, self.labels_)
        if cells is None or not (is_sparse(cells) or cells.dtype.kind in "fiub"):
            raise AttributeError(
                "cluster_centers_ needs rows of numbers, and this model has only their distances. "
                "Use medoid_indices_."
            )
        return means(cells, self.labels_, self.n_clusters_)

    def _medoids(self) -> Indices:
        with start_crew("Medoids") as crew:
            return medoids(self._rows.prepared().points, np.asarray(self.labels_), crew)


def _label_block(
    label: Callable[[Observations], Any], like: Observations, block: Any, start: int
) -> Any:
    with rows_numbered(range(start, start + block.shape[0])):
        return label(like.alike(block))
