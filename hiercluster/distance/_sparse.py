"""Sparse rows as points."""

from typing import Any

import numpy as np

from _hiercluster.metrics.points import Points
from _hiercluster.metrics.sparse import SparseMetric, SparsePoints
from hiercluster._validation import Names, as_real_array, as_sparse_rows, is_sparse, require_table
from hiercluster.distance._angles import reject_zero_rows
from hiercluster.distance._tables import LARGEST, SMALLEST, Table


def read_sparse(X: object, name: str, strict: bool) -> Table:
    """A dense table that is compared with a sparse one becomes sparse too."""
    if not is_sparse(X):
        from scipy.sparse import csr_array

        array = as_real_array(X, name)
        require_table(array.shape, name)
        X = csr_array(array.astype(np.float64, copy=False))
    return Table(as_sparse_rows(X, name), name, Names(), strict)


def sparse_points(tables: list[Table], name: str, keywords: dict[str, Any]) -> list[Points]:
    if name.upper() not in SparseMetric.__members__ or keywords:
        choices = ", ".join(SparseMetric.__members__).lower()
        refused = f"the keyword {next(iter(keywords))!r}" if keywords else f"metric={name!r}"
        raise TypeError(
            f"Sparse rows do not work with {refused}. Use a plain metric among {choices}, or "
            "make the rows dense with toarray()."
        )
    metric = SparseMetric[name.upper()]
    d = tables[0].cells.shape[1]
    features = [table.cells.indices.astype(np.intp) for table in tables]
    last = d - 1 if d % 2 and metric == SparseMetric.COSINE else -1
    if d > 4 * sum(map(len, features)):
        # An index has a place for each feature. Renumbering keeps order and parity, hence the bits.
        used = np.sort(np.concatenate([*features, [d - 1]]))
        features = [2 * used.searchsorted(some) + some % 2 for some in features]
        last = last if last < 0 else 2 * used.searchsorted(last)
        d = 2 * len(used)
    made = []
    for table, numbered in zip(tables, features, strict=True):
        rows = table.cells
        values = np.ones(len(numbered)) if metric == SparseMetric.JACCARD else rows.data
        points = SparsePoints(rows.indptr.astype(np.intp), numbered, values, d, last, metric)
        if metric != SparseMetric.JACCARD:
            _require_safe_magnitudes(table, each_row=metric == SparseMetric.COSINE)
        if metric == SparseMetric.COSINE:
            reject_zero_rows(table, points.sizes)
        made.append(points)
    return made


def _require_safe_magnitudes(table: Table, each_row: bool) -> None:
    rows = np.flatnonzero(np.diff(table.cells.indptr))
    if not len(rows):
        return
    largest = np.maximum.reduceat(np.abs(table.cells.data), table.cells.indptr[rows])
    for k in (largest.argmax(), largest.argmin() if each_row else largest.argmax()):
        if not SMALLEST <= largest[k] <= LARGEST:
            raise ValueError(
                f"In {table.name}, the greatest magnitude in row {rows[k]} is {largest[k]:g}, so "
                "squares would overflow or underflow. Rescale the data."
            )
