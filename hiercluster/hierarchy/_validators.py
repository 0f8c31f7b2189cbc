"""Questions about whether a matrix is what it should be."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hiercluster._validation import as_floats, as_real_array, first_true
from hiercluster._warnings import ClusterWarning
from hiercluster.distance import num_obs_y
from hiercluster.hierarchy._merges import as_merges, require_rows

_STATISTICS = "mean", "standard deviation", "count", "coefficient"


def is_valid_linkage(
    Z: ArrayLike, warning: bool = False, throw: bool = False, name: str | None = None
) -> bool:
    """Tell whether `Z` is a linkage matrix of float64 with no negative height.

    Each row must join two clusters that exist by then and that no other row joins, and must count
    their observations correctly.

    Parameters
    ----------
    Z : array_like of shape (n - 1, 4)
        The matrix to check.
    warning : bool
        Report a fault as a `ClusterWarning`.
    throw : bool
        Raise a fault as a `ValueError` or `TypeError`.
    name : str, optional
        What to call the matrix in that report.
    """
    return _passes(_check_linkage, Z, name or "Z", warning, throw)


def is_valid_im(
    R: ArrayLike, warning: bool = False, throw: bool = False, name: str | None = None
) -> bool:
    """Tell whether `R` is an inconsistency matrix of float64, as `inconsistent` returns.

    Parameters
    ----------
    R : array_like of shape (n - 1, 4)
        The matrix to check. It may hold no NaN, and no negative mean, deviation or count.
    warning, throw, name
        As in `is_valid_linkage`.
    """
    return _passes(_check_statistics, R, name or "R", warning, throw)


def is_monotonic(Z: ArrayLike) -> bool:
    """Tell whether no merge in the linkage matrix `Z` is lower than the one before it."""
    heights = as_merges(Z).heights
    return bool((heights[1:] >= heights[:-1]).all())


def num_obs_linkage(Z: ArrayLike) -> int:
    """Return the number of observations in the linkage matrix `Z`."""
    return int(as_merges(Z).n)


def correspond(Z: ArrayLike, Y: ArrayLike) -> bool:
    """Tell whether a linkage matrix and condensed distances cover equally many observations."""
    return num_obs_linkage(Z) == num_obs_y(Y)


def as_statistics(R: ArrayLike, n_rows: int | None, name: str = "R") -> NDArray[Any]:
    """Return a checked inconsistency matrix. Like heights, its means may be negative."""
    array = as_real_array(R, name)
    require_rows(array, name, 4)
    if n_rows is not None and len(array) != n_rows:
        raise ValueError(f"{name} has {len(array)} rows, and the linkage matrix has {n_rows}.")
    statistics = as_floats(array)
    _refuse(np.isnan(statistics), "missing (NaN)", name)
    _refuse(statistics < [-np.inf, 0, 0, -np.inf], "negative", name)
    return statistics


def _refuse(cells: NDArray[np.bool_], fault: str, name: str) -> None:
    if cells.any():
        row, column = first_true(cells)
        raise ValueError(f"{name} has a {fault} {_STATISTICS[column]} at row {row}.")


def _check_linkage(Z: NDArray[Any], name: str) -> None:
    negative = as_merges(Z, name).heights < 0
    if negative.any():
        raise ValueError(f"{name} has a negative distance at row {negative.argmax()}.")


def _check_statistics(R: NDArray[Any], name: str) -> None:
    _refuse(as_statistics(R, None, name)[:, :1] < 0, "negative", name)


def _passes(
    check: Callable[[NDArray[Any], str], None],
    matrix: ArrayLike,
    name: str,
    warning: bool,
    throw: bool,
) -> bool:
    try:
        array = as_real_array(matrix, name)
        if array.dtype != np.float64:
            raise TypeError(f"{name} must contain doubles (float64), not {array.dtype}.")
        check(array, name)
    except (TypeError, ValueError) as error:
        if throw:
            raise
        if warning:
            warnings.warn(str(error), ClusterWarning, stacklevel=3)
        return False
    return True
