"""The estimators' `scale` parameter."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from _hiercluster.kmeans.rows import Rows, squared_errors
from hiercluster._threads import start_crew
from hiercluster._validation import Floats, as_floats, is_sparse, require_choice

SCALES = ("standard", "minmax", "robust", "unit")
_LARGEST = 1e300


class Scaling(NamedTuple):
    """What `fit_scaling` learnt. Tables are floats, dense or CSR, and NaN is a gap."""

    kind: str | None = None
    offset: Floats | None = None
    spread: Floats | None = None

    def apply(self, X: Any) -> Any:
        """Return `X` scaled, in its own dtype. It is `X` itself only if there is no scaling."""
        if self.kind is None:
            return X
        if self.kind == "unit":
            return unit_rows(X)
        _require_dense(X, self.kind)
        scaled = X - self.offset
        scaled /= self.spread
        return scaled.astype(X.dtype, copy=False)

    def undo(self, centres: Floats) -> Floats:
        """Return points in the user's units. "unit" cannot be undone: average the user's rows."""
        if self.offset is None or self.spread is None:
            return centres
        return centres * self.spread + self.offset


def fit_scaling(scale: object, X: Any) -> Scaling:
    """Learn a scaling from `X`, skipping gaps. A constant column will become 0."""
    if scale is None:
        return Scaling()
    kind = require_choice(scale, SCALES, "scale")
    if kind == "unit":
        return Scaling(kind)
    _require_dense(X, kind)
    low: Floats = np.fmin.reduce(X, axis=0).astype(np.float64)
    high = np.fmax.reduce(X, axis=0).astype(np.float64)
    largest = np.fmax(high, -low)
    if (is_huge := (largest > _LARGEST) & (largest < np.inf)).any():
        raise ValueError(
            f"X has too large a value in column {is_huge.argmax()}: magnitudes above {_LARGEST:g} "
            "would overflow. Rescale it."
        )
    extent = high - low
    low, extent = np.nan_to_num(low), np.where(extent > 0, extent, 1.0)
    if kind == "minmax":
        return Scaling(kind, low, extent)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # A column may be all gaps.
        if kind == "standard":
            offset, spread = _mean_and_deviation(X, low, extent)
        else:
            lower, offset, upper = np.nanpercentile(X.astype(np.float64), [25, 50, 75], axis=0)
            spread = upper - lower
    return Scaling(kind, np.nan_to_num(offset), np.where(spread > 0, spread, 1.0))


def unit_rows(X: Any) -> Any:
    """Return a copy with each row of length 1, skipping gaps. A row of zeros stays as it is."""
    if is_sparse(X):
        unit = X.copy()
        counts = np.diff(X.indptr)
        starts, counts = X.indptr[:-1][counts > 0], counts[counts > 0]
        unit.data /= np.repeat(_or_one(np.maximum.reduceat(abs(X.data), starts)), counts)
        squares = np.add.reduceat(np.square(unit.data, dtype=np.float64), starts)
        unit.data /= np.repeat(_or_one(np.sqrt(squares)), counts)
        return unit
    lengths = np.sqrt(_squared_lengths(X))
    awkward = ~((lengths > 1e-30) & (lengths < 1e30))  # Gaps, zeros, overflow or underflow.
    lengths[awkward] = 1
    unit = X / lengths.astype(X.dtype)[:, None]
    if awkward.any():
        rows = X[awkward] / _or_one(np.fmax.reduce(abs(X[awkward]), axis=1, keepdims=True))
        unit[awkward] = rows / _or_one(np.sqrt(np.nansum(rows * rows, axis=1, keepdims=True)))
    return unit


def _squared_lengths(X: Floats) -> Floats:
    """NumPy's `einsum` would give other last bits on Arm."""
    rows, origin = Rows(as_floats(X, keep_float32=True)), np.zeros((1, X.shape[1]))
    with start_crew() as crew:
        squares: Floats = squared_errors(rows, origin, np.zeros(len(X), np.int32), crew)
    return squares


def _mean_and_deviation(X: Floats, low: Floats, extent: Floats) -> tuple[Floats, Floats]:
    shares: Any = X - low  # From 0 to 1, a constant column is exactly 0 and no square overflows.
    shares /= extent
    mean, deviation = shares.mean(axis=0), shares.std(axis=0)
    gappy = np.isnan(mean)
    if gappy.any():
        mean[gappy] = np.nanmean(shares[:, gappy], axis=0)
        deviation[gappy] = np.nanstd(shares[:, gappy], axis=0)
    return low + mean * extent, deviation * extent


def _or_one(divisors: Floats) -> Floats:
    return np.where(divisors > 0, divisors, 1)


def _require_dense(X: object, kind: str) -> None:
    if is_sparse(X):
        raise ValueError(
            f"scale={kind!r} shifts each column, which would make sparse rows dense. Use "
            "scale='unit', or scale the columns first (scikit-learn's MaxAbsScaler keeps zeros)."
        )
