"""Silhouettes: how much nearer each point is to its own cluster than to the next."""

from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hiercluster._dask import is_dask_array, with_known_shape
from hiercluster._parameters import as_random_state
from hiercluster._threads import start_crew
from hiercluster._validation import is_sparse, refuse_masked
from hiercluster.distance._groups import Indices, to_groups_in_slabs
from hiercluster.distance._prepared import Prepared, prepare

Metric = str | Callable[..., float]


class Silhouette(NamedTuple):
    """Each point's silhouette, and what it is made of.

    Attributes
    ----------
    values : ndarray of shape (n,)
        ``(separation - cohesion) / max(separation, cohesion)``; 0 for a cluster of one.
    cohesion : ndarray of shape (n,)
        The mean distance to the other points of its cluster; 0 if there are none.
    separation : ndarray of shape (n,)
        The mean distance to the points of `neighbor`.
    neighbor : ndarray of shape (n,)
        The label of the other cluster that is nearest on average.
    """

    values: NDArray[np.float64]
    cohesion: NDArray[np.float64]
    separation: NDArray[np.float64]
    neighbor: NDArray[Any]

    @property
    def score(self) -> float:
        """The mean of `values`."""
        return float(self.values.mean())


def silhouette(
    X: ArrayLike, labels: ArrayLike, *, metric: Metric = "euclidean", **kwds: Any
) -> Silhouette:
    """Return each point's silhouette, cohesion, separation and neighbouring cluster.

    The result is exact, and takes memory in proportion to the number of rows.

    Parameters
    ----------
    X : array_like, DataFrame, sparse matrix or Dask array of shape (n, d)
        Observations; or, with ``metric="precomputed"``, square or condensed distances.
    labels : array_like of shape (n,)
        Each row's cluster, as numbers or text. There must be from 2 to n - 1 clusters.
    metric : str or callable
        Any metric of `hiercluster.distance.pdist`, or ``"precomputed"``.
    **kwds
        The metric's parameters.

    Returns
    -------
    Silhouette
    """
    kwds.pop("n_jobs", None)  # scikit-learn's; `options` sets the threads here.
    if is_dask_array(X):
        from hiercluster._dask_silhouette import dask_silhouette

        return dask_silhouette(X, labels, metric, kwds)
    prepared = prepare(X, metric, strict=True, **kwds)
    names, codes, counts = encode_labels(labels, prepared.n)
    n = prepared.n
    whole = Silhouette(np.empty(n), np.empty(n), np.empty(n), np.empty(n, np.intp))
    with start_crew("Silhouettes") as crew:
        for rows, sums in to_groups_in_slabs(prepared, prepared, codes, len(names), "sum", crew):
            for field, part in zip(whole, from_sums(sums, codes[rows], counts), strict=True):
                field[rows] = part
    return whole._replace(neighbor=names[whole.neighbor])


def silhouette_samples(
    X: ArrayLike, labels: ArrayLike, *, metric: Metric = "euclidean", **kwds: Any
) -> NDArray[np.float64]:
    """Return each point's silhouette, from -1 to 1. The parameters are `silhouette`'s."""
    return silhouette(X, labels, metric=metric, **kwds).values


def silhouette_score(
    X: ArrayLike,
    labels: ArrayLike,
    *,
    metric: Metric = "euclidean",
    sample_size: int | None = None,
    random_state: Any = None,
    **kwds: Any,
) -> float:
    """Return the mean silhouette, from -1 to 1. Higher is better.

    Parameters
    ----------
    X, labels, metric, **kwds
        As in `silhouette`.
    sample_size : int, optional
        Score a random sample of so many rows, among themselves.
    random_state : int, RandomState or Generator, optional
        Draws the sample. A seed draws the rows that scikit-learn would.
    """
    if sample_size is not None:
        X, labels = sample_rows(X, labels, metric, sample_size, random_state, kwds)
    return silhouette(X, labels, metric=metric, **kwds).score


def scores_of_cuts(
    prepared: Prepared, cuts: Sequence[Indices]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The mean silhouette and dispersion of several cuts of one tree, from one pass.

    Each cut has a label for each row, from 0 with none unused. One or n clusters score NaN. The
    dispersion is the sum of the distances between each cluster's pairs, divided by its size.
    """
    sizes = [np.bincount(cut) for cut in cuts]
    finest_first = sorted(range(len(cuts)), key=lambda k: -len(sizes[k]))
    scores = np.array([0 if 1 < len(counts) < prepared.n else np.nan for counts in sizes], float)
    dispersions = np.zeros(len(cuts))
    finest, n_groups = cuts[finest_first[0]], len(sizes[finest_first[0]])
    with start_crew("Silhouettes") as crew:
        for rows, sums in to_groups_in_slabs(prepared, prepared, finest, n_groups, "sum", crew):
            finer = finest
            for k in finest_first:
                sums, finer = _merge_sums(sums, finer, cuts[k], len(sizes[k])), cuts[k]
                own = finer[rows]
                dispersions[k] += (sums[own, np.arange(len(own))] / sizes[k][own]).sum() / 2
                if not np.isnan(scores[k]):
                    scores[k] += from_sums(sums, own, sizes[k]).values.sum()
    return scores / prepared.n, dispersions


def encode_labels(labels: ArrayLike, n: int) -> tuple[NDArray[Any], Indices, Indices]:
    """The distinct labels in order, each row's position among them, and their counts."""
    names, codes, counts = _distinct(labels, n)
    if not 1 < len(names) < n:
        raise ValueError(
            f"Number of labels is {len(names)}. A silhouette needs at least 2 clusters, and at "
            f"most n_samples - 1 = {n - 1}."
        )
    return names, codes, counts


def from_sums(sums: NDArray[np.float64], codes: Indices, counts: Indices) -> Silhouette:
    """From sums[cluster, point] of distances, these points' clusters, and all clusters' sizes."""
    own = codes, np.arange(len(codes))
    others = counts[codes] - 1
    cohesion = sums[own] / np.maximum(others, 1)
    means = sums / counts[:, None]
    means[own] = np.inf
    separation = means.min(axis=0)
    larger = np.maximum(cohesion, separation)
    values = np.zeros(len(codes))
    np.divide(separation - cohesion, larger, out=values, where=(larger > 0) & (others > 0))
    return Silhouette(values, cohesion, separation, (means == separation).argmax(axis=0))


def _merge_sums(
    sums: NDArray[np.float64], finer: Indices, coarser: Indices, n_clusters: int
) -> NDArray[np.float64]:
    parents = np.zeros(len(sums), np.intp)
    parents[finer] = coarser
    merged = np.zeros((n_clusters, sums.shape[1]))
    for child, parent in enumerate(parents):
        merged[parent] += sums[child]
    return merged


def _distinct(labels: Any, n: int) -> tuple[NDArray[Any], Indices, Indices]:
    refuse_masked(labels, "labels")
    array = np.asarray(labels)
    if array.shape not in ((n,), (n, 1)):
        raise ValueError(f"X has {n} rows, so labels needs shape ({n},), not {array.shape}.")
    array = array.ravel()
    try:
        if (missing := array != array).any():
            raise ValueError(f"labels has a missing value (NaN) at row {missing.argmax()}.")
        return np.unique(array, return_inverse=True, return_counts=True)
    except TypeError:
        row = next((i for i, x in enumerate(array) if type(x) is not type(array[0])), 0)
        raise TypeError(
            f"labels must be all numbers or all text, none missing, but row 0 has {array[0]!r} "
            f"and row {row} has {array[row]!r}."
        ) from None


def sample_rows(
    X: Any, labels: Any, metric: Metric, size: int, random_state: Any, kwds: dict[str, Any]
) -> tuple[Any, Indices]:
    if not isinstance(size, Integral) or size < 1:
        raise ValueError(f"sample_size must be a positive whole number, not {size!r}.")
    kwds.pop("n_jobs", None)
    if is_dask_array(X):
        X = with_known_shape(X)
        n = len(X)
    else:
        n = prepare(X, metric, strict=True, **kwds).n  # So that an error names the row in all of X.
    _, codes, _ = encode_labels(labels, n)
    rows = as_random_state(random_state).permutation(n)[:size]
    if not 1 < (found := len(np.unique(codes[rows]))) < len(rows):
        raise ValueError(
            f"The sample of {len(rows)} rows holds {found} of the clusters, and a silhouette needs "
            "at least 2 and fewer than the rows. Raise sample_size, or leave it out."
        )
    if metric != "precomputed":
        table = X.tocsr() if is_sparse(X) else getattr(X, "iloc", X)
        return (np.asarray(X, object) if isinstance(X, (list, tuple)) else table)[rows], codes[rows]
    distances = np.asarray(X)
    if distances.ndim == 2:
        return distances[np.ix_(rows, rows)], codes[rows]
    rows.sort()
    pairs = [i * (2 * n - i - 3) // 2 + rows[k + 1 :] - 1 for k, i in enumerate(rows)]
    return distances[np.concatenate(pairs)], codes[rows]
