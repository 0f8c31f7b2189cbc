"""The `Tree` class."""

import functools
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hiercluster._engines.inputs import Source, read_source
from hiercluster._engines.stored import Stored
from hiercluster._parameters import as_count, as_number
from hiercluster._threads import Crew, start_crew
from hiercluster._warnings import ClusterWarning
from hiercluster.hierarchy._flat import labels_within, steps_of
from hiercluster.hierarchy._merges import as_merges, linkage_matrix, require_same_leaves
from hiercluster.tree._dynamic import SCATTER_SHARES, describes, dynamic_cut
from hiercluster.tree._newick import newick

# The data, metric and keywords that `linkage` would take.
Reading = tuple[Any, Any, dict[str, Any]]


class Tree:
    """A hierarchy that can be cut in several ways and exported.

    This library's functions take a `Tree` wherever they take a linkage matrix.

    Parameters
    ----------
    Z : array_like of shape (n - 1, 4)
        A linkage matrix. It is checked and copied.
    labels : sequence of length n, optional
        The observations' names, by position. Plots and `to_newick` use them.

    Attributes
    ----------
    n_leaves : int
        The number of observations.
    labels : list or None
        Their names.
    """

    def __init__(self, Z: ArrayLike, labels: Iterable[Any] | None = None) -> None:
        self._merges = as_merges(Z)
        self.n_leaves: int = self._merges.n
        self.labels = None if labels is None else as_names(labels, self.n_leaves)

    def __repr__(self) -> str:
        return f"<Tree of {self.n_leaves:,} leaves, height {self._merges.heights.max():.4g}>"

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(linkage_matrix(self._merges), dtype)

    def __getstate__(self) -> dict[str, Any]:
        return {"Z": linkage_matrix(self._merges), "labels": self.labels}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Tree.__init__(self, state["Z"], state["labels"])

    @functools.cached_property
    def linkage_matrix(self) -> NDArray[np.float64]:
        """The tree in SciPy's form. Changing this array does not change the tree."""
        return linkage_matrix(self._merges)

    @property
    def heights(self) -> NDArray[np.float64]:
        """The n - 1 heights at which clusters form, lowest first.

        A merge that is lower than one beneath it, as under centroid linkage, counts as that high.
        """
        return self._levels[self._order]

    def cut(
        self,
        n_clusters: int | None = None,
        *,
        height: float | None = None,
        max_size: int | None = None,
    ) -> NDArray[np.int64]:
        """Return flat clusters. Give exactly one of the three parameters.

        Parameters
        ----------
        n_clusters : int, optional
            Exactly this many clusters. Of merges at one height, the later rows are undone first.
        height : float, optional
            The largest subtrees that hold no merge above this height.
        max_size : int, optional
            The largest subtrees that hold at most this many observations.

        Returns
        -------
        ndarray of shape (n,)
            Each observation's cluster. Clusters count from 0, in order of first appearance.
        """
        n = self.n_leaves
        limit: float
        if [n_clusters is None, height is None, max_size is None].count(False) != 1:
            raise ValueError("Give exactly one of n_clusters, height and max_size.")
        if n_clusters is not None:
            if as_count(n_clusters, "n_clusters") > n:
                raise ValueError(f"n_clusters is {n_clusters}, and the tree has only {n} leaves.")
            keys, limit = steps_of(self._order), n - int(n_clusters)
        elif height is not None:
            keys, limit = self._levels, as_number(height, "height")
        else:
            keys, limit = self._merges.sizes[n:], min(as_count(max_size, "max_size"), n)
        labels: NDArray[np.int64] = labels_within(self._merges, keys, [limit])[0]
        return labels

    def cut_dynamic(
        self,
        y: ArrayLike,
        min_size: int = 20,
        deep_split: int = 1,
        metric: Any = None,
        **kwargs: Any,
    ) -> NDArray[np.intp]:
        """Find clusters by the shape of their branches, at whatever height each one lies.

        This is the dynamic hybrid cut of Langfelder, Zhang and Horvath (Bioinformatics, 2008).
        Branches with a tight core that stands clear of its surroundings become clusters. Points
        left over then join the nearest cluster of their branch, if it is near enough.

        Parameters
        ----------
        y : array_like
            The distances or observations that the tree was built from, as `linkage` takes them.
            From observations, memory stays linear. A model's tree takes the table that ``fit``
            took, and applies the model's scaling.
        min_size : int
            The fewest observations in a cluster.
        deep_split : {0, 1, 2, 3, 4}
            Higher values give more and smaller clusters.
        metric, **kwargs
            As in `linkage`. By default the model's, or else euclidean.

        Returns
        -------
        ndarray of shape (n,)
            Each observation's cluster, counting from 0 by falling size, or -1 if it has none.

        Warns
        -----
        ClusterWarning
            If the tree's heights do not come from these distances.
        """
        min_size = min(as_count(min_size, "min_size"), self.n_leaves + 1)
        if as_count(deep_split, "deep_split", least=0) >= len(SCATTER_SHARES):
            raise ValueError(f"deep_split must be from 0 to 4, not {deep_split}.")
        self._require_finite_heights("The dynamic cut")
        with start_crew("Cutting the tree") as crew:
            source = self._read(y, metric, kwargs, crew)
            points = source.points
            try:
                return dynamic_cut(
                    self._merges, self._order, self.heights, points, min_size, deep_split, crew
                )
            except FloatingPointError as pair:
                if isinstance(source, Stored):
                    raise ValueError("The distances are too large: their sums overflow.") from None
                raise source.undefined_pair(*pair.args) from None

    def largest_gap(self) -> int:
        """Return the number of clusters in the largest gap between consecutive merge heights.

        Of equal gaps, the highest wins. If all merges are at one height, the answer is 1.
        """
        heights = self.heights[::-1]
        gaps = np.zeros(len(heights))  # gaps[k - 1] is where there are k clusters.
        np.subtract(heights[:-1], heights[1:], out=gaps[1:], where=heights[:-1] > heights[1:])
        return int(gaps.argmax()) + 1

    def to_newick(self) -> str:
        """Return the tree in Newick format, named by `labels` or else by row number.

        A branch's length is the difference between the heights at its ends. Names are quoted where
        they need it, and a line break in a name becomes a space.
        """
        self._require_finite_heights("Newick")
        return newick(self._merges, self.labels)

    @functools.cached_property
    def _levels(self) -> NDArray[np.float64]:
        levels: NDArray[np.float64] = self._merges.max_below(self._merges.heights)
        return levels

    @functools.cached_property
    def _order(self) -> NDArray[np.intp]:
        return self._levels.argsort(kind="stable")

    def _readings(self, y: Any, metric: Any, keywords: dict[str, Any]) -> Iterator[Reading]:
        """What the user may mean by `y`, the likeliest first."""
        yield y, "euclidean" if metric is None else metric, keywords

    def _read(self, y: Any, metric: Any, keywords: dict[str, Any], crew: Crew) -> Source:
        sources = []
        for data, measure, options in self._readings(y, metric, keywords):
            sources.append(source := read_source(data, measure, crew, **options))
            require_same_leaves(self._merges, source.n)
            if describes(source.points, self._merges, crew):
                return source
        warnings.warn(
            "The tree's heights are not distances in y, so the dynamic cut may be meaningless. "
            "Pass the rows, in the same order and units, and the metric that it was built from.",
            ClusterWarning,
            stacklevel=3,
        )
        return sources[0]

    def _require_finite_heights(self, job: str) -> None:
        infinite = np.isinf(self._merges.heights)
        if infinite.any():
            raise ValueError(f"{job} needs finite heights, and row {infinite.argmax()} has none.")


def as_names(labels: Iterable[Any], n: int) -> list[Any]:
    """Return n names as plain Python objects, by position."""
    if isinstance(labels, (str, dict, set)) or not isinstance(labels, Iterable):
        raise TypeError(f"labels must be a sequence of names, not a {type(labels).__name__}.")
    is_plain_array = isinstance(labels, np.ndarray) and labels.dtype.kind not in "mM"
    names: list[Any] = np.asarray(labels).tolist() if is_plain_array else list(labels)
    if len(names) != n:
        raise ValueError(f"labels has {len(names)} names, and the tree has {n} leaves.")
    return names
