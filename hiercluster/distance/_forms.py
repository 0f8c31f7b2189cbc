"""The two forms of a distance matrix: square, and condensed to the part above the diagonal."""

import math
import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from _hiercluster.metrics import forms
from hiercluster import _memory
from hiercluster._threads import start_crew
from hiercluster._validation import first_true, refuse_masked, require_choice

_BLOCK = 256  # A block of a matrix and its mirror image stay in the cache together.
_DIMENSIONS = {"no": (1, 2), "tovector": (2,), "tomatrix": (1,)}


def squareform(X: ArrayLike, force: str = "no", checks: bool = True) -> NDArray[Any]:
    """Turn condensed distances into a square matrix, or the reverse, keeping the dtype.

    Parameters
    ----------
    X : array_like
        A condensed vector or a square matrix.
    force : {"no", "tovector", "tomatrix"}
        Insist on one direction.
    checks : bool
        Whether a matrix must be exactly symmetric, with zeros on the diagonal.
    """
    refuse_masked(X, "X")
    array = np.ascontiguousarray(X)
    force = require_choice(force.lower(), _DIMENSIONS, "force")
    if array.ndim not in _DIMENSIONS[force]:
        raise ValueError(
            f"With force={force!r}, squareform cannot take X of shape {array.shape}. It turns a "
            "1-dimensional vector to a matrix, or a 2-dimensional matrix to a vector."
        )
    if array.ndim == 1:
        _raise_if(_condensed_fault(array.shape, "X"))
        return _convert(array, count_observations(len(array)), to_square=True)
    _raise_if(_square_fault(array, 0, "X") if checks else _shape_fault(array.shape, "X"))
    return _convert(array, len(array), to_square=False)


def is_valid_dm(
    D: ArrayLike, tol: float = 0.0, throw: bool = False, name: str = "D", warning: bool = False
) -> bool:
    """Return whether `D` is a square, symmetric matrix with zeros on the diagonal.

    Parameters
    ----------
    D : array_like
    tol : float
        How far a cell may be from its mirror image, and the diagonal from zero.
    throw : bool
        Raise `ValueError` instead of returning False.
    name : str
        What messages call `D`.
    warning : bool
        Warn when returning False.
    """
    return _verdict(_square_fault(np.asarray(D), tol, name), throw, warning)


def is_valid_y(
    y: ArrayLike, warning: bool = False, throw: bool = False, name: str | None = None
) -> bool:
    """Return whether `y` has the shape of condensed distances. The options are `is_valid_dm`'s."""
    return _verdict(_condensed_fault(np.shape(y), name), throw, warning)


def num_obs_dm(d: ArrayLike) -> int:
    """Return the number of observations behind a square distance matrix."""
    shape = np.shape(d)
    _raise_if(_shape_fault(shape, "d"))
    return int(shape[0])


def num_obs_y(Y: ArrayLike) -> int:
    """Return the number of observations behind condensed distances."""
    shape = np.shape(Y)
    _raise_if(_condensed_fault(shape, "Y"))
    if shape[0] == 0:
        raise ValueError("An empty distance matrix does not tell the number of observations.")
    return count_observations(shape[0])


def count_observations(n_pairs: int) -> int:
    """The greatest n with n(n - 1)/2 <= n_pairs."""
    return (math.isqrt(8 * n_pairs + 1) + 1) // 2


def _convert(source: NDArray[Any], n: int, *, to_square: bool) -> NDArray[Any]:
    cell_bytes = source.itemsize if to_square else source.itemsize / 2
    _memory.require(lambda rows: cell_bytes * rows * rows, n, "The distance matrix")
    shape = (n, n) if to_square else (n * (n - 1) // 2,)
    if source.dtype.kind not in "fiubc":
        # The kernel copies bytes, which will not do for objects, so it gets the cells' positions.
        positions = np.arange(1, source.size + 1).reshape(source.shape)
        cells: NDArray[Any] = np.append(np.zeros(1, source.dtype), source)
        return cells.take(_convert(positions, n, to_square=to_square))
    result = np.empty(shape, source.dtype)
    square, vector = (result, source) if to_square else (source, result)
    forms.convert(square, vector, to_square, start_crew)
    return result


def _called(name: str | None) -> str:
    return f" {name!r}" if name else ""


def _condensed_fault(shape: tuple[int, ...], name: str | None) -> str:
    if len(shape) == 1:
        n = count_observations(shape[0])
        if n * (n - 1) // 2 == shape[0]:
            return ""
        fault = (
            f"has length {shape[0]}, which is no binomial coefficient n(n-1)/2: {n} "
            f"observations have {n * (n - 1) // 2} pairs, and {n + 1} have {n * (n + 1) // 2}."
        )
    else:
        fault = f"must be one-dimensional, but its shape is {shape}."
    return f"Condensed distance matrix{_called(name)} {fault}"


def _shape_fault(shape: tuple[int, ...], name: str) -> str:
    if len(shape) == 2 and shape[0] == shape[1]:
        return ""
    return f"Distance matrix{_called(name)} must be square, but its shape is {shape}."


def _square_fault(D: NDArray[Any], tol: float, name: str) -> str:
    if fault := _shape_fault(D.shape, name):
        return fault
    subject = f"Distance matrix{_called(name)}"
    within = f" within tolerance {tol:g}" if tol else ""
    for top in range(0, len(D), _BLOCK):
        for left in range(top, len(D), _BLOCK):
            rows, columns = slice(top, top + _BLOCK), slice(left, left + _BLOCK)
            apart = _differ(D[rows, columns], D[columns, rows].T, tol)
            if apart.any():
                i, j = np.add(first_true(apart), (top, left))
                return (
                    f"{subject} must be symmetric{within}, but has {D[i, j]} at row {i}, column "
                    f"{j} and {D[j, i]} at row {j}, column {i}."
                )
    nonzero = _differ(D.diagonal(), 0, tol)
    if nonzero.any():
        i = nonzero.argmax()
        return f"{subject} diagonal must be zero{within}, but has {D[i, i]} in row {i}."
    return ""


def _differ(a: NDArray[Any], b: Any, tol: float) -> NDArray[np.bool_]:
    unequal: NDArray[np.bool_] = a != b
    if tol:
        with np.errstate(invalid="ignore"):
            unequal &= ~(np.abs(a.astype(np.float64) - b) <= tol)
    return unequal


def _raise_if(fault: str) -> None:
    if fault:
        raise ValueError(fault)


def _verdict(fault: str, throw: bool, warning: bool) -> bool:
    if throw:
        _raise_if(fault)
    if fault and warning:
        warnings.warn(fault, stacklevel=3)
    return not fault
