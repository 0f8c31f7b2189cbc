"""Clusters at a distance threshold, without the whole tree."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hiercluster._dask import is_dask_array
from hiercluster._engines.inputs import read_source
from hiercluster._engines.methods import METHODS
from hiercluster._parameters import as_number
from hiercluster._threads import start_crew
from hiercluster._validation import require_choice
from hiercluster._within.cuts import labels_within
from hiercluster.distance._prepared import prepare


def cluster_within(
    X: Any, threshold: float, method: str = "single", metric: Any = "euclidean", **kwargs: Any
) -> NDArray[np.intp]:
    """Group the rows that merge at or below a threshold, without building the whole tree.

    The partition is that of ``fcluster(linkage(X, method, metric), threshold, "distance")``. On
    tied data, except under single linkage, it may be another equally valid one.

    Parameters
    ----------
    X : array_like, sparse matrix or Dask array of shape (n, d)
        Observations, one per row; or distances, in either form that `linkage` takes.
    threshold : float
        The greatest height at which clusters merge.
    method : str
        The linkage. With ``"single"``, rows share a cluster if a chain of steps within the
        threshold joins them; with ``"complete"``, every two rows of a cluster are within it.
        ``"centroid"`` and ``"median"`` build the whole tree.
    metric : str or callable
        Any metric of `hiercluster.distance.pdist`, or ``"precomputed"``.
    **kwargs
        The metric's keywords.

    Returns
    -------
    ndarray of shape (n,)
        Each row's cluster. Clusters count from 0, in order of first appearance.

    Examples
    --------
    >>> cluster_within([[0.0], [5.0], [1.0], [2.0]], 1.5).tolist()
    [0, 1, 0, 0]
    """
    require_choice(method, METHODS, "method")
    if isinstance(threshold, str):  # Most likely a method, in the place where `linkage` takes it.
        raise TypeError(f"threshold must be a number, not {threshold!r}.")
    # No distance is infinite, and the kernels keep infinity to mean "no pair".
    threshold = min(as_number(threshold, "threshold"), sys.float_info.max)
    if (
        is_dask_array(X)
        and X.ndim == 2
        and metric != "precomputed"
        and METHODS[method].is_reducible
    ):
        from hiercluster._within.blocks import labels_by_blocks

        return labels_by_blocks(X, threshold, method, metric, kwargs)
    if metric != "precomputed" and _is_one_row(X):
        prepare(X, metric, strict=True, **kwargs)
        return np.zeros(1, np.intp)
    with start_crew("Clustering") as crew:
        return labels_within(read_source(X, metric, crew, **kwargs), threshold, method, crew)


def _is_one_row(X: Any) -> bool:
    shape = np.shape(X) if isinstance(X, (list, tuple)) and len(X) == 1 else getattr(X, "shape", ())
    return len(shape) == 2 and shape[:1] == (1,)
