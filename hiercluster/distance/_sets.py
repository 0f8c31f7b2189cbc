"""Metrics that count columns: where rows differ, or where they are nonzero."""

from collections.abc import Callable

import numpy as np

from _hiercluster.metrics.dense import DensePoints
from _hiercluster.metrics.points import Points
from _hiercluster.metrics.sets import SetMetric, SetPoints
from hiercluster.distance._tables import Maker, Table, Tables, dense


def between_sets(name: str) -> Callable[..., Maker]:
    """One of the metrics that take each row as the set of its nonzero columns."""
    metric = int(SetMetric[name.upper()])

    def fit(tables: Tables, w: object = None) -> Maker:
        weights = tables.weights(w)

        def make(table: Table) -> Points:
            truth = table.cells.astype(bool, copy=False)
            if weights is None:
                return SetPoints(truth, metric)
            ones = truth.astype(np.float32)
            return DensePoints(ones, "WeightedSets", weights=weights, p=metric, cost=5)

        return make

    return fit


def hamming(tables: Tables, w: object = None) -> Maker:
    if w is None and all(map(_is_binary, tables.every)):
        return between_sets("hamming")(tables)
    weights = tables.weights(w)
    return dense("Hamming", weights, p=tables.total(weights))


def dice(tables: Tables, w: object = None) -> Maker:
    """SciPy takes other numbers as degrees of membership, and counts then give negative values.

    pdist does the same. For a clustering, data that cannot be such degrees is taken as sets.
    """
    if w is not None or all(map(_is_binary, tables.every)):
        return between_sets("dice")(tables, w)
    if tables.strict and not all(map(_is_fractions, tables.training)):
        return between_sets("dice")(tables)
    tables.require_safe_squares()
    return dense("FuzzyDice", cost=3)


def _is_fractions(table: Table) -> bool:
    return table.greatest <= 1 and not table.has_negatives


def _is_binary(table: Table) -> bool:
    return table.least in (0, 1) and _is_fractions(table)
