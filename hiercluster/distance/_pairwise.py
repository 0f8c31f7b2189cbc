"""Distances between all pairs of rows."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from _hiercluster.metrics import matrices
from _hiercluster.metrics.small import small_cdist, small_pdist
from hiercluster import _memory
from hiercluster._options import current_options
from hiercluster._progress import ProgressBar
from hiercluster._threads import Crew, start_crew
from hiercluster.distance._metrics import PLAIN_FORMULAS
from hiercluster.distance._prepared import Prepared, prepare_together

Distances = NDArray[np.float64]


def pdist(
    X: ArrayLike,
    metric: str | Callable[..., float] = "euclidean",
    *,
    out: Distances | None = None,
    **kwargs: Any,
) -> Distances:
    """Return the distance between each pair of rows, in condensed form.

    Parameters
    ----------
    X : array_like, DataFrame or sparse matrix of shape (n, d)
        Observations, one per row.
    metric : str or callable
        One of SciPy's metrics, or ``"manhattan"``, ``"chisquare"``, ``"quadratic"``,
        ``"spearman"``, ``"gower"``, ``"nan_euclidean"`` or ``"nan_correlation"``; or a function
        of two rows.
    out : ndarray, optional
        A C-ordered float64 array to hold the result.
    **kwargs
        The metric's parameters, such as ``p``, ``V``, ``VI``, ``A`` or the column weights ``w``.

    Returns
    -------
    ndarray of shape (n * (n - 1) / 2,)
        The pairs (0, 1), (0, 2), ..., (n - 2, n - 1). A pair without a distance gets NaN.
    """
    if formula := _plain_formula(metric, out, kwargs):
        small: Distances | None = small_pdist(X, formula, start_crew)
        if small is not None:
            return small
    (prepared,) = prepare_together({"X": X}, metric, kwargs, False)
    with start_crew("Distances") as crew:
        if out is not None and prepared.shares_memory(out):
            _check_out(out, (_count_pairs(prepared.n),))[:] = condensed(prepared, crew)
            return out
        return condensed(prepared, crew, out)


def cdist(
    XA: ArrayLike,
    XB: ArrayLike,
    metric: str | Callable[..., float] = "euclidean",
    *,
    out: Distances | None = None,
    **kwargs: Any,
) -> Distances:
    """Return the distance from each row of one table to each row of another.

    Parameters
    ----------
    XA : array_like, DataFrame or sparse matrix of shape (m, d)
    XB : array_like, DataFrame or sparse matrix of shape (n, d)
    metric, out, **kwargs
        As in `pdist`. Parameters that are left out are estimated from both tables.

    Returns
    -------
    ndarray of shape (m, n)
    """
    if formula := _plain_formula(metric, out, kwargs):
        small: Distances | None = small_cdist(XA, XB, formula, start_crew)
        if small is not None:
            return small
    rows, columns = prepare_together({"XA": XA, "XB": XB}, metric, kwargs, False)
    if out is not None:
        _check_out(out, (rows.n, columns.n))
    result = out
    if result is None or rows.shares_memory(result) or columns.shares_memory(result):
        _memory.require(lambda m: 8 * m * columns.n, rows.n, "The distance matrix")
        result = np.empty((rows.n, columns.n))
    is_named = rows.metric is not None  # A function runs on this thread, where Ctrl-C reaches it.
    with start_crew("Distances") if is_named else Crew(1, None, ProgressBar("Distances")) as crew:
        matrices.fill_rectangle(rows.points, columns.points, crew, result, symmetric=is_named)
    if rows.undefined is not None:
        result[rows.undefined] = np.nan
    if columns.undefined is not None:
        result[:, columns.undefined] = np.nan
    if out is None or out is result:
        return result
    out[...] = result
    return out


def condensed(prepared: Prepared, crew: Crew, out: Distances | None = None) -> Distances:
    """`pdist` of points that are already prepared."""
    n, formula = prepared.n, _plain_formula(prepared.metric, out, {})
    if formula and prepared.data is not None:
        small: Distances | None = small_pdist(prepared.data, formula, lambda: nullcontext(crew))
        if small is not None:
            return small
    if out is None:
        _memory.require(lambda rows: 8 * _count_pairs(rows), n, "The condensed distance matrix")
        out = np.empty(_count_pairs(n))
    else:
        _check_out(out, (_count_pairs(n),))
    if prepared.metric is None:
        matrices.fill_pair_by_pair(prepared.points, crew, out)
    else:
        matrices.fill_condensed(prepared.points, crew, out)
    if prepared.undefined is not None:
        _blank(out, prepared.undefined)
    return out


def _plain_formula(metric: object, out: object, keywords: dict[str, Any]) -> str | None:
    """The kernel's formula, if the call asks for nothing more."""
    if out is None and not keywords and type(metric) is str and current_options().memory is None:
        return PLAIN_FORMULAS.get(metric)
    return None


def _count_pairs(n: int) -> int:
    return n * (n - 1) // 2


def _blank(distances: Distances, undefined: NDArray[np.bool_]) -> None:
    start = 0
    for row in range(len(undefined) - 1):
        later = undefined[row + 1 :]
        distances[start : start + len(later)][... if undefined[row] else later] = np.nan
        start += len(later)


def _check_out(out: Distances, shape: tuple[int, ...]) -> Distances:
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array, not a {type(out).__name__}.")
    if out.shape != shape:
        raise ValueError(f"out has the wrong shape: {out.shape} instead of {shape}.")
    if out.dtype != np.float64:
        raise ValueError(f"out must be of double type (float64), not {out.dtype}.")
    if not out.flags.carray:
        raise ValueError("out must be C-contiguous, aligned and writeable.")
    return out
