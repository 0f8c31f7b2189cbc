"""Metrics for counts and proportions."""

import numpy as np

from _hiercluster.metrics.dense import DensePoints
from _hiercluster.metrics.points import Points
from hiercluster.distance._tables import Maker, Table, Tables, dense

_ANY_ROW = "metric='cityblock'"


def braycurtis(tables: Tables, w: object = None) -> Maker:
    weights = tables.weights(w)
    if tables.strict:
        table = tables.training[0]
        empty = ~(table.cells if weights is None else table.cells[:, weights > 0]).any(axis=1)
        if empty.sum() > 1:
            other = table.names.row(int(np.flatnonzero(empty)[1]))
            fault = f"and {other} are all zeros, so their Bray-Curtis distance is 0/0"
            table.reject_rows(empty, fault, _ANY_ROW)
    return dense("BrayCurtis", weights, cost=2)


def canberra(tables: Tables, w: object = None) -> Maker:
    return dense("Canberra", tables.weights(w), cost=8)


def chisquare(tables: Tables, w: object = None) -> Maker:
    for table in tables.every:
        if table.has_negatives:
            _reject_negatives(table, "chisquare")
    return dense("ChiSquare", tables.weights(w), cost=8)


def jensenshannon(tables: Tables) -> Maker:
    def make(table: Table) -> Points:
        totals = table.per_row(lambda rows: rows.sum(axis=1))
        if table.strict:
            _reject_negatives(table, "jensenshannon")
            table.reject_rows(totals == 0, "is all zeros, so it is no distribution", _ANY_ROW)
        # SciPy puts a row that is no distribution infinitely far from all others.
        valid = (totals > 0) & (table.cells >= 0).all(axis=1)
        shares = np.zeros(table.cells.shape)
        valid &= totals < np.inf
        np.divide(table.cells, totals[:, None], out=shares, where=valid[:, None])
        return DensePoints(shares, "JensenShannon", sizes=np.where(valid, 0, np.inf), cost=50)

    return make


def _reject_negatives(table: Table, metric: str) -> None:
    negative = table.cells < 0
    if table.strict and negative.any():
        reason = f"metric={metric!r} is for counts or proportions; {_ANY_ROW} takes any number."
        table.refuse_cell(negative, "a negative value", reason)
    table.reject_rows(negative.any(axis=1), "has a negative value", _ANY_ROW)
