"""What `linkage` and its relatives take: observations, or distances in either form."""

import warnings
from typing import Any

import numpy as np

from hiercluster import _memory
from hiercluster._dask import is_dask_array, with_known_shape
from hiercluster._engines.stored import Stored, read_condensed, read_square
from hiercluster._threads import Crew
from hiercluster._validation import Floats, as_real_array, is_sparse, names_of
from hiercluster._warnings import ClusterWarning
from hiercluster.distance._pairwise import condensed
from hiercluster.distance._prepared import Prepared, prepare

Source = Stored | Prepared


def read_source(y: Any, metric: object, crew: Crew, **keywords: Any) -> Source:
    """Check `y`. One dimension means condensed distances, whatever the metric."""
    if type(y) is not np.ndarray and is_dask_array(y):
        y = gather(y)
    if type(y) is np.ndarray or not (is_sparse(y) or hasattr(y, "columns")):
        y = _as_numbers_if_possible(y)
    is_condensed = getattr(y, "ndim", 2) == 1
    if not (is_condensed or metric == "precomputed"):
        prepared = prepare(y, metric, strict=True, **keywords)
        if prepared.n < 2:
            raise ValueError(f"A tree needs at least 2 observations, but there are {prepared.n}.")
        if _looks_like_distances(y, prepared.n):
            warnings.warn(
                "The observations are square, symmetric and zero on the diagonal, which looks "
                "suspiciously like an uncondensed distance matrix, but each row is being taken as "
                "a point. If they are distances, pass metric='precomputed'.",
                ClusterWarning,
                stacklevel=3,
            )
        return prepared
    if keywords:
        raise TypeError(f"Distances that are given take no keyword {next(iter(keywords))!r}.")
    array = as_real_array(y, "y")
    return read_condensed(array, crew) if is_condensed else read_square(array, names_of(y), crew)


def condensed_distances(source: Source, crew: Crew) -> Floats:
    return source.condensed() if isinstance(source, Stored) else condensed(source, crew)


def gather(y: Any) -> Any:
    y = with_known_shape(y)
    try:
        # Joining the blocks holds the rows twice.
        _memory.require(lambda rows: 2 * y[:1].nbytes * rows, len(y), "Gathering the Dask array")
    except MemoryError as error:
        raise MemoryError(
            f"An exact tree is built on one machine. {error} For more, build the tree over K-means "
            "centres, or use cluster_within."
        ) from None
    return y.compute()


def _as_numbers_if_possible(y: Any) -> Any:
    """A table that is not all numbers is left for the metric to judge."""
    try:
        return as_real_array(y, "y")
    except ValueError:
        if np.asarray(y, dtype=object).ndim == 2:
            return y
        raise


def _looks_like_distances(X: Any, n: int) -> bool:
    if getattr(X, "shape", None) != (n, n) or is_sparse(X):
        return False
    square = np.asarray(X)
    return bool(
        square.dtype.kind in "fiub"
        and np.allclose(square.diagonal(), 0)
        and square.min() >= -1e-8
        and all(np.allclose(square[i : i + 64], square[:, i : i + 64].T) for i in range(0, n, 64))
    )
