"""Numbers that describe a tree: cophenetic distances, inconsistency, and maxima over subtrees."""

import math
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from _hiercluster.tree import cophenetic, inconsistency
from hiercluster import _memory
from hiercluster._parameters import as_number
from hiercluster._threads import Crew, start_crew
from hiercluster._validation import as_floats, as_real_array, require_finite
from hiercluster.hierarchy._merges import Merges, as_merges
from hiercluster.hierarchy._validators import as_statistics

Doubles = NDArray[np.float64]

_SAMPLE_SIZE = 256


@overload
def cophenet(Z: ArrayLike, Y: None = None) -> Doubles: ...
@overload
def cophenet(Z: ArrayLike, Y: ArrayLike) -> tuple[np.float64, Doubles]: ...
def cophenet(Z: ArrayLike, Y: ArrayLike | None = None) -> Doubles | tuple[np.float64, Doubles]:
    """Return the height at which each pair of observations first shares a cluster.

    Parameters
    ----------
    Z : array_like of shape (n - 1, 4)
        A linkage matrix.
    Y : array_like of shape (n * (n - 1) / 2,), optional
        The condensed distances that the tree was built from.

    Returns
    -------
    c : float
        The Pearson correlation between `Y` and `d`, or NaN if either is constant. It is returned
        only if `Y` is given.
    d : ndarray of shape (n * (n - 1) / 2,)
        The cophenetic distances, condensed.
    """
    merges = as_merges(Z)
    y = None if Y is None else _as_distances(Y, merges.n)
    _memory.require(lambda n: 4.0 * n * n, merges.n, "cophenet", "observations")
    with start_crew() as crew:
        if y is None:
            distances: Doubles = cophenetic.distances(merges, crew)[0]
            return distances
        with np.errstate(all="ignore"):
            return _correlate(merges, y, crew)


def inconsistent(Z: ArrayLike, d: int = 2) -> Doubles:
    """Compare each merge's height with those of the merges beneath it.

    Parameters
    ----------
    Z : array_like of shape (n - 1, 4)
        A linkage matrix.
    d : int
        How many levels to take in, the merge's own included.

    Returns
    -------
    ndarray of shape (n - 1, 4)
        For each merge: the mean of those heights, their sample standard deviation, their number,
        and the inconsistency coefficient, which is (height - mean) / deviation or else 0.
    """
    return statistics_of(as_merges(Z), d, "d")


def maxdists(Z: ArrayLike) -> Doubles:
    """Return, for each row of the linkage matrix `Z`, the greatest height at or beneath it."""
    merges = as_merges(Z)
    maxima: Doubles = merges.max_below(merges.heights)
    return maxima


def maxinconsts(Z: ArrayLike, R: ArrayLike) -> Doubles:
    """Return, for each merge, the greatest inconsistency coefficient at or beneath it.

    Parameters
    ----------
    Z : array_like of shape (n - 1, 4)
        A linkage matrix.
    R : array_like of shape (n - 1, 4)
        The result of `inconsistent`.
    """
    return maxRstat(Z, R, 3)


def maxRstat(Z: ArrayLike, R: ArrayLike, i: int) -> Doubles:
    """Return, for each merge, the greatest value in column `i` of `R` at or beneath it.

    Parameters
    ----------
    Z : array_like of shape (n - 1, 4)
        A linkage matrix.
    R : array_like of shape (n - 1, 4)
        The result of `inconsistent`.
    i : {0, 1, 2, 3}
        The column.
    """
    merges = as_merges(Z)
    if not isinstance(i, (int, np.integer)):
        raise TypeError(f"i must be a whole number, not {i!r}.")
    if not 0 <= i <= 3:
        raise ValueError(f"i must be a column of R, from 0 to 3, not {i}.")
    maxima: Doubles = merges.max_below(as_statistics(R, merges.n - 1)[:, int(i)])
    return maxima


def statistics_of(merges: Merges, depth: object, name: str) -> Doubles:
    levels = as_number(depth, name)
    if levels < 0 or not levels.is_integer():
        raise ValueError(f"{name} must be a whole number of levels, 0 or more, not {depth}.")
    with start_crew() as crew:
        R: Doubles = inconsistency.statistics(
            merges, int(min(max(levels, 1), merges.n)), _unit(merges.heights), crew
        )
    return R


def _as_distances(Y: ArrayLike, n: int) -> NDArray[Any]:
    y, n_pairs = as_real_array(Y, "Y"), n * (n - 1) // 2
    if y.shape != (n_pairs,):
        raise ValueError(
            f"Y must hold the {n_pairs:,} condensed distances between the tree's {n:,} "
            f"observations, but its shape is {y.shape}."
        )
    return as_floats(y)


def _unit(values: NDArray[Any]) -> float:
    """A power of two near the largest finite value. Dividing by it changes no digit."""
    largest = np.abs(values).max(where=np.isfinite(values), initial=0.0)
    return math.ldexp(1.0, min(max(math.frexp(largest)[1], -1000), 1000))


def _correlate(merges: Merges, y: NDArray[Any], crew: Crew) -> tuple[np.float64, Doubles]:
    # The heights' mean and spread come from the tree. Those of y come from the pass that writes
    # the distances, measured from a typical value so that little cancels.
    pairs = merges.sizes[merges.children].prod(axis=1)
    z_unit = _unit(merges.heights)
    rise = merges.heights / z_unit - merges.heights[-1] / z_unit
    mean_rise = (pairs * rise).sum() / len(y)
    z_squares = (pairs * (rise - mean_rise) ** 2).sum()
    z_standard = merges.heights[-1] + mean_rise * z_unit, 1 / z_unit

    sample = np.sort(y[:: 1 + len(y) // _SAMPLE_SIZE])
    y_standard = sample[len(sample) // 2], 1 / _unit(sample)
    distances, (y_sum, y_squares, products) = cophenetic.distances(
        merges, crew, y, y_standard, z_standard
    )
    if not math.isfinite(y_squares):
        require_finite(y, "Y")
    # Rounding leaves the heights' centre a little off their mean.
    z_sum = (pairs * ((merges.heights - z_standard[0]) / z_unit)).sum()
    covariance = products - y_sum * z_sum / len(y)
    spread = np.sqrt((y_squares - y_sum**2 / len(y)) * z_squares)
    return np.clip(covariance / spread, -1, 1) if spread else np.float64(np.nan), distances
