"""Flat clusters from a tree."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from _hiercluster.tree import cuts
from hiercluster import _memory
from hiercluster._parameters import as_number
from hiercluster._threads import start_crew
from hiercluster._validation import as_real_array, require_choice
from hiercluster.hierarchy._merges import Merges, as_merges
from hiercluster.hierarchy._statistics import statistics_of
from hiercluster.hierarchy._validators import as_statistics

CRITERIA = "inconsistent", "distance", "maxclust", "monocrit", "maxclust_monocrit"


def fcluster(
    Z: ArrayLike,
    t: float,
    criterion: str = "inconsistent",
    depth: int = 2,
    R: ArrayLike | None = None,
    monocrit: ArrayLike | None = None,
) -> NDArray[np.int32]:
    """Cut a tree into flat clusters.

    Parameters
    ----------
    Z : array_like of shape (n - 1, 4)
        A linkage matrix.
    t : float
        The threshold or, for the two ``maxclust`` criteria, the most clusters allowed.
    criterion : str
        Which subtrees become clusters. They are the largest ones in which:

        - ``"inconsistent"``: no merge has an inconsistency coefficient above `t`;
        - ``"distance"``: no merge is higher than `t`;
        - ``"maxclust"``: no merge is above the lowest height that leaves at most `t` clusters.
          Tied heights can leave fewer; `cut_tree` gives an exact number;
        - ``"monocrit"``: the top merge's `monocrit` is at most `t`;
        - ``"maxclust_monocrit"``: it is at most the lowest value that leaves at most `t` clusters.
    depth : int
        The levels over which inconsistency is measured, as in `inconsistent`.
    R : array_like of shape (n - 1, 4), optional
        The result of `inconsistent`, if it is at hand.
    monocrit : array_like of shape (n - 1,), optional
        A value per merge that never falls towards the root, such as `maxRstat` returns.

    Returns
    -------
    ndarray of int32, of shape (n,)
        Each observation's cluster, counting from 1.
    """
    merges = as_merges(Z)
    require_choice(criterion, CRITERIA, "criterion")
    limit = as_number(t, "t")
    if criterion == "inconsistent":
        R = statistics_of(merges, depth, "depth") if R is None else as_statistics(R, merges.n - 1)
        keys = merges.max_below(R[:, 3])
    elif criterion.endswith("monocrit"):
        keys = merges.min_above(_as_criterion(monocrit, merges.n - 1))
    else:
        keys = merges.max_below(merges.heights)

    if criterion.startswith("maxclust"):
        if limit < 1:
            raise ValueError(f"t is the most clusters allowed, so it must be at least 1, not {t}.")
        if limit >= merges.n:
            return np.arange(1, merges.n + 1, dtype=np.int32)
        last = merges.n - int(limit) - 1
        limit = (keys if _is_sorted(keys) else np.partition(keys, last))[last]
    labels: NDArray[np.int32] = cuts.labels_depth_first(merges, keys, limit)
    return labels


def cut_tree(
    Z: ArrayLike, n_clusters: ArrayLike | None = None, height: ArrayLike | None = None
) -> NDArray[np.int64]:
    """Cut a tree at several places. With neither `n_clusters` nor `height`, cut it at all n.

    Parameters
    ----------
    Z : array_like of shape (n - 1, 4)
        A linkage matrix.
    n_clusters : int or sequence of int, optional
        Numbers of clusters. Each is met exactly, also where heights tie or fall.
    height : float or sequence of float, optional
        Heights. A cluster holds only merges strictly below the height.

    Returns
    -------
    ndarray of int64, of shape (n, n_cuts)
        A column of labels per cut. Clusters count from 0, in order of first appearance.
    """
    merges = as_merges(Z)
    if n_clusters is not None and height is not None:
        raise ValueError("Give either n_clusters or height, not both.")
    heights = merges.max_below(merges.heights)
    order = _merge_order(merges, heights)
    if height is not None:
        n_merges = np.searchsorted(heights[order], _as_numbers(height, "height"))
    elif n_clusters is not None:
        counts = _as_numbers(n_clusters, "n_clusters")
        if (counts < 1).any():
            raise ValueError(f"n_clusters must be at least 1, not {counts.min():g}.")
        n_merges = merges.n - np.ceil(counts)
    else:
        n_merges = np.arange(merges.n)
    _memory.require(lambda k: 8.0 * merges.n * k, len(n_merges), "cut_tree", "cuts")
    return labels_within(merges, steps_of(order), n_merges).T


def labels_within(merges: Merges, keys: NDArray[Any], limits: ArrayLike) -> NDArray[np.int64]:
    """A row of labels per limit, from the merges whose keys are within it."""
    with start_crew() as crew:
        labels: NDArray[np.int64] = cuts.labels_by_first_leaf(
            merges, np.asarray(keys, np.float64), np.asarray(limits, np.float64), crew
        )
    return labels


def steps_of(order: NDArray[np.intp]) -> NDArray[np.float64]:
    """When each row is merged, counting from 1, if the rows are taken in this order."""
    steps = np.empty(len(order))
    steps[order] = np.arange(1, len(order) + 1)
    return steps


def _merge_order(merges: Merges, heights: NDArray[np.float64]) -> NDArray[np.intp]:
    """The rows by height. As in SciPy, ties go from deep to shallow, then from left to right."""
    order = heights.argsort(kind="stable")
    if (heights[order[1:]] > heights[order[:-1]]).all():
        return order
    return np.lexsort((merges.starts()[merges.n :] - merges.n * merges.depths(), heights))


def _is_sorted(values: NDArray[np.float64]) -> bool:
    return bool((values[1:] >= values[:-1]).all())


def _as_numbers(values: ArrayLike, name: str) -> NDArray[np.float64]:
    array = np.atleast_1d(as_real_array(values, name)).astype(np.float64)
    if array.ndim != 1:
        raise ValueError(f"{name} must be a number or a flat sequence, not of shape {array.shape}.")
    if np.isnan(array).any():
        raise ValueError(
            f"{name} has a missing value (NaN) at position {np.isnan(array).argmax()}."
        )
    return array


def _as_criterion(monocrit: ArrayLike | None, n_rows: int) -> NDArray[np.float64]:
    if monocrit is None:
        raise ValueError("This criterion needs monocrit, an array with a value per row of Z.")
    values = _as_numbers(monocrit, "monocrit")
    if len(values) != n_rows:
        raise ValueError(f"monocrit has {len(values)} values, and Z has {n_rows} rows.")
    return values
