"""Metrics that are a norm of the difference between two rows."""

import math
from numbers import Real

import numpy as np

from hiercluster.distance._tables import Maker, Tables, dense


def euclidean(tables: Tables, w: object = None) -> Maker:
    extreme = tables.is_extreme
    if extreme and tables.every[0].strict:
        _require_safe_squares(tables)
    # The weighted formula is also the one that recovers from overflow and underflow.
    return dense(
        "Euclidean" if w is None and not extreme else "WeightedEuclidean", tables.weights(w)
    )


def sqeuclidean(tables: Tables, w: object = None) -> Maker:
    _require_safe_squares(tables)
    return dense("SqEuclidean" if w is None else "WeightedSqEuclidean", tables.weights(w))


def cityblock(tables: Tables, w: object = None) -> Maker:
    return dense("Cityblock" if w is None else "WeightedCityblock", tables.weights(w))


def chebyshev(tables: Tables, w: object = None) -> Maker:
    return dense("Chebyshev", tables.weights(w))


def minkowski(tables: Tables, p: object = 2.0, w: object = None) -> Maker:
    p = p.item() if isinstance(p, np.ndarray) and p.size == 1 else p
    if not isinstance(p, Real):
        raise TypeError(f"p must be a number, not {p!r}.")
    if not float(p) > 0:
        raise ValueError(f"p must be greater than 0, not {p}.")
    if special := {1: cityblock, 2: euclidean, math.inf: chebyshev}.get(float(p)):
        return special(tables, w)
    return dense("Minkowski", tables.weights(w), p=p, cost=400)


def _require_safe_squares(tables: Tables) -> None:
    for table in tables.every:
        table.require_safe_squares()
