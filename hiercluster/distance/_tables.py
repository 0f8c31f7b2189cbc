"""The checked tables of one call, from which a metric makes its points."""

from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from _hiercluster.metrics.dense import DensePoints, magnitudes
from _hiercluster.metrics.points import Points
from hiercluster._validation import (
    Names,
    as_floats,
    as_real_array,
    first_true,
    is_sparse,
    names_of,
    refuse_masked,
    require_finite,
    require_table,
)

# Between these, sums of squares neither overflow nor vanish, with room for a linkage's factors.
SMALLEST, LARGEST = 1e-140, 1e140
_BLOCK_CELLS = 1 << 17


class Table:
    """Rows of numbers: C-ordered float64, float32 or bool.

    A strict table refuses a row that has no distances. A lenient one lists it in `undefined`.
    """

    least = greatest = 1.0  # The magnitudes of the finite cells other than zero.
    finite = True
    undefined: NDArray[np.bool_] | None = None

    def __init__(self, cells: Any, name: str, names: Names, strict: bool) -> None:
        self.cells = cells
        self.name = name
        self.names = names
        self.strict = strict

    @property
    def floats(self) -> NDArray[Any]:
        cells: NDArray[Any] = self.cells
        return cells.astype(np.float32) if cells.dtype == bool else cells

    @property
    def is_extreme(self) -> bool:
        """Whether a square might overflow or vanish."""
        return self.greatest > LARGEST or 0 < self.least < SMALLEST

    @property
    def has_negatives(self) -> bool:
        return self.cells.dtype != bool and bool(np.fmin.reduce(self.cells, None, initial=0) < 0)

    def per_row(self, summary: Callable[[NDArray[Any]], NDArray[Any]]) -> NDArray[Any]:
        """Summarise the rows as float64, a block at a time."""
        height = max(_BLOCK_CELLS // self.cells.shape[1], 1)
        tops = range(0, len(self.cells) or 1, height)
        with np.errstate(all="ignore"):
            parts = [summary(as_floats(self.cells[top : top + height])) for top in tops]
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def reject_rows(self, flags: NDArray[np.bool_], fault: str, remedy: str) -> None:
        if not flags.any():
            return
        if self.strict:
            row = self.names.row(int(flags.argmax()))
            raise ValueError(f"In {self.name}, {row} {fault}. Drop the row, or use {remedy}.")
        self.undefined = flags if self.undefined is None else self.undefined | flags

    def reject_empty_rows(self) -> None:
        empty = np.isnan(self.cells).all(axis=1)
        self.reject_rows(empty, "has only missing values (NaN)", "an estimate of its values")

    def refuse_cell(self, flags: NDArray[np.bool_], fault: str, reason: str) -> NoReturn:
        index = first_true(flags)
        value, place = self.cells[index], self.names.cell(index)
        raise ValueError(f"{self.name} has {fault} ({value:g}) at {place}. {reason}")

    def check_values(self, *, gaps: bool) -> None:
        """Measure the magnitudes, and deal with what is not finite or too large to add up."""
        self.least, self.greatest = magnitudes(self.cells)
        if not self.greatest < np.inf:
            self.finite = False
            if self.strict:
                present = np.where(np.isnan(self.cells), 0, self.cells) if gaps else self.cells
                require_finite(present, self.name, self.names, _GAP_REMEDY)
            elif not gaps:
                self.undefined = np.isnan(self.cells).any(axis=1)
            self.least, self.greatest = magnitudes(np.nan_to_num(self.cells, posinf=0, neginf=0))
        if self.greatest > LARGEST:
            self.refuse_above(LARGEST if self.strict else 1e300)

    def refuse_above(self, limit: float) -> None:
        if self.greatest > limit:
            large = (np.abs(self.cells) > limit) & np.isfinite(self.cells)
            reason = f"Magnitudes above {limit:g} would overflow. Rescale the data."
            self.refuse_cell(large, "too large a value", reason)

    def require_safe_squares(self) -> None:
        if not self.is_extreme or not len(self.cells):
            return
        self.refuse_above(LARGEST)
        spread = np.fmax.reduce(self.cells, axis=0) - np.fmin.reduce(self.cells, axis=0)
        if 0 < np.fmax.reduce(spread) < SMALLEST:
            raise ValueError(
                f"The rows of {self.name} differ by at most {np.fmax.reduce(spread):g}, which is "
                "too small: squares would underflow. Rescale the data."
            )


_GAP_REMEDY = "use a metric that skips them: 'nan_euclidean', 'nan_correlation' or 'gower'"
TEXT_REMEDY = "use metric='gower'"
Maker = Callable[[Table], Points]


def read_table(X: object, name: str, strict: bool, *, gaps: bool = False) -> Table:
    array = as_real_array(X, name, text_remedy=TEXT_REMEDY)
    require_table(array.shape, name)
    if array.dtype.kind == "b":
        return Table(np.ascontiguousarray(array), name, names_of(X), strict)
    table = Table(as_floats(array, keep_float32=True), name, names_of(X), strict)
    table.check_values(gaps=gaps)
    return table


def read_with_gaps(X: object, name: str, strict: bool) -> Table:
    table = read_table(X, name, strict, gaps=True)
    table.reject_empty_rows()
    return table


def read_anything(X: object, name: str, strict: bool) -> Table:
    """Rows for a function, which may hold any objects. For a clustering, numbers are float64."""
    if is_sparse(X):
        raise TypeError(f"A function as the metric needs dense rows. Use {name}.toarray().")
    refuse_masked(X, name)
    array = np.asarray(X)
    require_table(array.shape, name)
    if strict and array.dtype.kind in "fiub":
        array = as_floats(array)
    return Table(array, name, names_of(X), strict)


class Tables:
    """One table, or two with the same columns. Parameters are estimated from `training`."""

    def __init__(self, every: list[Table], training: list[Table]) -> None:
        self.every = every
        self.training = training
        self.strict = every[0].strict
        self.d: int = every[0].cells.shape[1]

    @property
    def is_extreme(self) -> bool:
        return self.every[0].is_extreme or self.every[-1].is_extreme

    def require_safe_squares(self) -> None:
        for table in self.every:
            table.require_safe_squares()

    def sample(self) -> NDArray[np.float64]:
        """The training rows, as a new array."""
        return np.concatenate([table.cells for table in self.training], dtype=np.float64)

    def per_column(self, values: object, name: str) -> NDArray[np.float64]:
        """Check a parameter that has a number, not negative, for each column."""
        vector = as_real_array(values, name).astype(np.float64)
        if vector.shape != (self.d,):
            raise ValueError(
                f"{name} must have one value for each of the {self.d} columns, but its shape is "
                f"{vector.shape}."
            )
        require_finite(vector, name)
        if vector.min() < 0:
            raise ValueError(f"{name} must be non-negative, and is not at {vector.argmin()}.")
        return vector

    def weights(self, w: object) -> NDArray[np.float64] | None:
        if w is None:
            return None
        weights = self.per_column(w, "w")
        if self.strict and not weights.any():
            raise ValueError("w must have a positive value.")
        return weights

    def total(self, weights: NDArray[np.float64] | None) -> float:
        """The weight of all columns, added in the kernels' order."""
        return self.d if weights is None else float(weights.cumsum()[-1])


def dense(formula: str, w: NDArray[np.float64] | None = None, **settings: Any) -> Maker:
    """Points under one of the kernel's formulas. Columns without weight are left out."""
    if w is None and not settings:
        return lambda table: DensePoints(table.floats, formula)
    if w is None or w.all():
        return lambda table: DensePoints(table.floats, formula, weights=w, **settings)
    kept = w != 0
    return lambda table: DensePoints(
        table.floats.compress(kept, axis=1), formula, weights=w[kept], **settings
    )
