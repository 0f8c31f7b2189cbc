"""Euclidean distances after a linear change of coordinates."""

import numpy as np
from numpy.typing import NDArray

from _hiercluster.metrics import matrices
from _hiercluster.metrics.dense import DensePoints
from _hiercluster.metrics.points import Points
from hiercluster._threads import start_crew
from hiercluster._validation import as_real_array, require_finite
from hiercluster.distance._tables import Maker, Table, Tables

Matrix = NDArray[np.float64]

_ROUND_OFF = 4 * float(np.finfo(np.float64).eps)  # Of an eigenvalue, per column, to the greatest.


def seuclidean(tables: Tables, V: object = None) -> Maker:
    units = None
    if V is not None:
        variances = tables.per_column(V, "V")
    else:
        sample = tables.sample()
        if tables.is_extreme:
            sample *= (units := _column_units(sample))
        with np.errstate(invalid="ignore"):
            variances = sample.var(axis=0, ddof=1) if len(sample) > 1 else np.ones(tables.d)
    if tables.strict and not variances.all():
        table = tables.training[0]
        raise ValueError(
            f"In {table.name}, {table.names.column(int(variances.argmin()))} is constant or has "
            "V=0, and metric='seuclidean' divides by its variance. Drop the column."
        )
    with np.errstate(divide="ignore"):
        weights = 1 / variances
    return lambda table: DensePoints(
        table.floats if units is None else table.cells * units, "WeightedEuclidean", weights=weights
    )


def mahalanobis(tables: Tables, VI: object = None) -> Maker:
    """Directions in which the rows do not vary are left out, so redundant columns do no harm."""
    if VI is not None:
        return _under_form(tables, VI, "VI")
    sample = tables.sample()
    n, d = sample.shape
    if n <= d:
        raise ValueError(
            f"The covariance of {n} rows with {d} columns is singular: metric='mahalanobis' needs "
            f"at least {d + 1} rows, or the matrix VI."
        )
    if not np.isfinite(sample).all():
        return _transformed(tables, np.full((1, d), np.nan))
    sample -= sample[0].copy()
    sample *= (units := _column_units(sample))
    sample -= sample.mean(axis=0)
    variances, axes, scales = _principal_axes(sample.T @ sample / (n - 1))
    return _transformed(tables, axes / np.sqrt(variances)[:, None] / scales * units)


def quadratic(tables: Tables, A: object = None) -> Maker:
    if A is None:
        raise TypeError("metric='quadratic' needs the keyword A, a square matrix.")
    return _under_form(tables, A, "A")


def _under_form(tables: Tables, form: object, name: str) -> Maker:
    matrix = np.atleast_2d(as_real_array(form, name)).astype(np.float64)
    if matrix.shape != (tables.d, tables.d):
        raise ValueError(
            f"{name} must have a row and a column for each of the {tables.d} columns, but its "
            f"shape is {matrix.shape}."
        )
    require_finite(matrix, name)
    values, axes, scales = _principal_axes((matrix + matrix.T) / 2)
    return _transformed(tables, axes * np.sqrt(np.abs(values))[:, None] * scales, np.sign(values))


def _principal_axes(symmetric: Matrix) -> tuple[Matrix, Matrix, Matrix]:
    """At a unit diagonal: the eigenvalues above round-off, their vectors as rows; the scales."""
    scales = np.sqrt(np.abs(symmetric.diagonal()))
    scales[scales == 0] = 1
    values, vectors = np.linalg.eigh(symmetric / scales / scales[:, None])
    kept = np.abs(values) > _ROUND_OFF * len(values) * np.abs(values).max()
    return values[kept], vectors.T[kept], scales


def _column_units(sample: Matrix) -> Matrix:
    """Powers of two that bring each column's greatest magnitude near 1."""
    exponents = np.frexp(np.abs(sample).max(axis=0, initial=0))[1]
    units: Matrix = np.ldexp(1.0, -exponents.clip(-1000, 1000))
    return units


def _transformed(tables: Tables, axes: Matrix, signs: Matrix | None = None) -> Maker:
    # An origin among the rows keeps the digits that tell them apart.
    some = np.sort(np.nan_to_num(tables.training[0].floats[:31], posinf=0, neginf=0), axis=0)
    origin = some[len(some) // 2].astype(np.float64) if len(some) else 0.0
    directions = DensePoints(np.ascontiguousarray(axes), "DotProduct")

    def make(table: Table) -> Points:
        # Unlike a BLAS, this product gives equal rows equal results, on any processor.
        coordinates = np.empty((len(table.cells), len(axes)))
        rows = DensePoints(table.cells - origin, "DotProduct")
        with start_crew() as crew:
            matrices.fill_rectangle(rows, directions, crew, coordinates)
        return DensePoints(coordinates, "WeightedEuclidean", weights=signs)

    return make
