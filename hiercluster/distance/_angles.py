"""Metrics of the angle between two rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from _hiercluster.metrics.dense import DensePoints
from _hiercluster.metrics.points import Points
from hiercluster.distance._tables import SMALLEST, Maker, Table, Tables

_CONSTANT = "is constant, so it has no variance and no correlation"


def cosine(tables: Tables, w: object = None) -> Maker:
    weights = tables.weights(w)

    def make(table: Table) -> Points:
        rows = _in_safe_units(table)
        if weights is not None:
            rows = rows * np.sqrt(weights / (weights.max() or 1))
        points = DensePoints(rows, "Cosine")
        if points.has_zero_size():
            reject_zero_rows(table, points.sizes)
        return points

    return make


def correlation(tables: Tables, w: object = None) -> Maker:
    weights = tables.weights(w)
    return lambda table: _centred(table, _in_safe_units(table), weights)


def spearman(tables: Tables) -> Maker:
    return lambda table: _centred(table, table.per_row(_ranks), None)


def nan_correlation(tables: Tables) -> Maker:
    if all(table.finite for table in tables.every):
        return correlation(tables)

    def make(table: Table) -> Points:
        rows = _in_safe_units(table)
        constant = np.fmax.reduce(rows, axis=1) == np.fmin.reduce(rows, axis=1)
        table.reject_rows(constant, _CONSTANT, "metric='nan_euclidean'")
        if np.isinf(rows).any():
            table.reject_rows(np.isinf(rows).any(axis=1), "has an infinite value", "a gap")
        with np.errstate(invalid="ignore"):
            means = np.nansum(rows, axis=1, dtype=np.float64) / (rows == rows).sum(axis=1)
        return DensePoints(rows, "NanCorrelation", offsets=means, cost=6)

    return make


def reject_zero_rows(table: Table, norms: NDArray[np.float64]) -> None:
    fault = "is all zeros, so it has no direction and no cosine distance"
    table.reject_rows(norms == 0, fault, "metric='euclidean'")


def _centred(table: Table, rows: NDArray[Any], weights: NDArray[np.float64] | None) -> Points:
    if weights is None:
        means = Table(rows, table.name, table.names, False).per_row(_row_means)
        points = DensePoints(rows, "Cosine", offsets=means)
    else:
        if not weights.any():
            raise ValueError("w must have a positive value.")
        rows, shares = rows.compress(weights > 0, axis=1), weights[weights > 0] / weights.sum()
        with np.errstate(invalid="ignore"):
            means = (rows * shares).sum(axis=1)
            points = DensePoints((rows - means[:, None]) * np.sqrt(shares), "Cosine")
    # A mean is rounded, so a constant row may be left with a small norm.
    constant = points.sizes <= np.abs(means) * (1e-13 * rows.shape[1])
    if constant.any():
        constant[constant] = (rows[constant] == rows[constant, :1]).all(axis=1)
        table.reject_rows(constant, _CONSTANT, "metric='euclidean'")
    return points


def _ranks(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each cell's rank in its row. Equal cells share the mean of their ranks."""
    order = rows.argsort(axis=1)
    ascending = np.take_along_axis(rows, order, axis=1)
    starts_run = np.ones(rows.shape, bool)
    starts_run[:, 1:] = ascending[:, 1:] != ascending[:, :-1]
    starts = np.flatnonzero(starts_run)
    lengths = np.diff(starts, append=rows.size)
    shared = np.repeat(starts % rows.shape[1] + (lengths + 1) / 2, lengths)
    ranks = np.empty(rows.shape)
    np.put_along_axis(ranks, order, shared.reshape(rows.shape), axis=1)
    return ranks


def _row_means(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    means: NDArray[np.float64] = np.add.reduce(rows, axis=1) / rows.shape[1]
    return means


def _in_safe_units(table: Table) -> NDArray[Any]:
    """The rows, each times a power of two if need be, which changes no angle."""
    if not table.is_extreme:
        return table.floats
    largest = table.per_row(lambda rows: np.fmax.reduce(np.abs(rows), axis=1))
    if not table.strict:
        scaled: NDArray[Any] = np.ldexp(table.cells, -np.frexp(largest)[1][:, None])
        return scaled
    fault = f"has no magnitude above {SMALLEST:g}, so its squares would underflow"
    table.reject_rows((largest > 0) & (largest < SMALLEST), fault, "larger units")
    return table.floats
