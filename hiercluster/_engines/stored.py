"""Distances that the user has stored, condensed or square: checked, and left where they are."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from _hiercluster.spaces.triangle import Triangle, value_range, worst_asymmetry
from hiercluster import _memory
from hiercluster._threads import Crew
from hiercluster._validation import Floats, Names, as_floats
from hiercluster.distance._forms import count_observations, squareform

# Distances are often computed in float32 and widened later, so its round-off is allowed in either.
_ROUND_OFF = 4 * float(np.finfo(np.float32).eps)
_CHUNK = 1 << 20


class Stored(NamedTuple):
    values: Floats  # Flat.
    offsets: NDArray[np.intp]  # Pair i < j is values[offsets[i] + j].
    least: float
    greatest: float
    is_mirrored: bool = False  # Pair i > j is there too, and equal.
    names: Names = Names()

    @property
    def n(self) -> int:
        return len(self.offsets)

    @property
    def is_square(self) -> bool:
        return len(self.values) == self.n * self.n

    @property
    def floor(self) -> float:
        """Zero if values below it are only round-off; otherwise no limit."""
        # Near 1 - similarity = 0, round-off comes in steps of 2^-53 however small the rest are.
        is_residue = self.least > -1e-14 and (self.least * 2**53).is_integer()
        tolerance = _ROUND_OFF * min(max(self.greatest, 0), 2)
        return 0.0 if is_residue or self.least >= -tolerance else -math.inf

    @property
    def points(self) -> Triangle:
        return Triangle(self.values, self.offsets, self.floor, 1.0, self.is_mirrored)

    def condensed(self) -> Floats:
        if self.is_square:
            return squareform(self.values.reshape(self.n, self.n), checks=False)
        return self.values

    def first_pair(self, is_bad: Callable[[Floats], NDArray[np.bool_]]) -> tuple[int, int]:
        """The first pair whose value `is_bad` flags."""
        for start in range(0, len(self.values), _CHUNK):
            flags = is_bad(self.values[start : start + _CHUNK])
            if flags.any():
                break
        at = start + int(flags.argmax())
        if self.is_square:
            return divmod(at, self.n)
        i = int(np.searchsorted(self.offsets + np.arange(1, self.n + 1), at, side="right")) - 1
        return i, at - int(self.offsets[i])

    def describe_first(self, is_bad: Callable[[Floats], NDArray[np.bool_]]) -> tuple[float, str]:
        """The first value that `is_bad` flags, and its place in words."""
        i, j = self.first_pair(is_bad)
        at = self.offsets[i] + j
        place = f"position {at}, between observations {i} and {j}"
        return float(self.values[at]), self.names.cell((i, j)) if self.is_square else place


def is_not_finite(values: Floats) -> NDArray[np.bool_]:
    return ~np.isfinite(values)


def index_condensed(y: Floats, crew: Crew) -> Stored:
    """Its `least` is NaN if any value is not finite."""
    offsets = np.arange(count_observations(len(y)) - 1, -1, -1)
    offsets[0] = -1
    return Stored(y, offsets.cumsum(), *value_range(y, crew))


def read_condensed(y: NDArray[Any], crew: Crew) -> Stored:
    n = count_observations(len(y))
    if n < 2 or n * (n - 1) // 2 != len(y):
        n = max(n, 2)
        raise ValueError(
            "Condensed distances number n(n-1)/2 for n observations, at least 2, but these have "
            f"length {len(y)}: {n} observations have {n * (n - 1) // 2} pairs, and {n + 1} have "
            f"{n * (n + 1) // 2}. For one value per observation, use .reshape(-1, 1)."
        )
    return _require_finite(index_condensed(_readable(y, n, 0.5), crew))


def read_square(D: NDArray[Any], names: Names, crew: Crew) -> Stored:
    n = len(D)
    if D.shape != (n, n) or n < 2:
        raise ValueError(
            "With metric='precomputed', the distances must be condensed or a square matrix, for at "
            f"least 2 observations, but their shape is {D.shape}."
        )
    # Of a Fortran-ordered matrix the transpose can be read in place, if it proves to be the same.
    is_transposed = D.flags.f_contiguous and not D.flags.c_contiguous
    square = _readable(D.T if is_transposed else D, n, 1)
    asymmetry, band = worst_asymmetry(square, crew)
    if is_transposed and asymmetry != 0:
        square = _readable(D, n, 1)
    values = square.reshape(-1)
    least, greatest = value_range(values, crew)
    stored = _require_finite(Stored(values, np.arange(0, n * n, n), least, greatest, names=names))

    epsilon = float(np.finfo(D.dtype).eps) if D.dtype.kind == "f" else 0
    tolerance = max(_ROUND_OFF, epsilon) * max(stored.greatest, -stored.least)
    if stored.greatest > 1e-17:  # 1 - similarity has this much, however small it is.
        tolerance += 1e-15
    if asymmetry > tolerance:
        gaps = np.abs(square[band].astype(np.float64) - square[:, band].T)
        i, j = divmod(int(gaps.argmax()) + band.start * n, n)
        raise ValueError(
            f"The distance matrix must be symmetric, but has {square[i, j]} at "
            f"{names.cell((i, j))} and {square[j, i]} at {names.cell((j, i))}."
        )
    i = int(np.abs(square.diagonal()).argmax())
    if abs(square[i, i]) > tolerance:
        raise ValueError(
            f"The distance matrix must have zeros on its diagonal, but has {square[i, i]} in "
            f"{names.row(i)}. If it holds similarities, turn them into distances first."
        )
    return stored._replace(is_mirrored=asymmetry == 0)


def _readable(array: NDArray[Any], n: int, share_of_square: float) -> Floats:
    if not (array.dtype in (np.float64, np.float32) and array.flags.c_contiguous):
        _memory.require(
            lambda rows: 8 * share_of_square * rows * rows,
            n,
            "A copy of the distances as contiguous float32 or float64",
            "observations",
        )
    return as_floats(array, keep_float32=True)


def _require_finite(stored: Stored) -> Stored:
    if math.isnan(stored.least):
        value, place = stored.describe_first(is_not_finite)
        what = "a missing value (NaN)" if math.isnan(value) else "an infinite value"
        raise ValueError(f"The distances must all be finite, but have {what} at {place}.")
    return stored
