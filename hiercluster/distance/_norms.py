"""Metrics that are a norm of the difference between two rows."""

import math
from numbers import Real

import numpy as np

from _hiercluster.metrics.levels import LevelPoints, powers_of_gaps
from hiercluster import _memory
from hiercluster.distance._tables import Maker, Table, Tables, dense

_MOST_LEVELS = 2048
_LEAST_TABULATED_ROWS = 16  # With fewer, sorting the cells takes longer than their powers do.


def euclidean(tables: Tables, w: object = None) -> Maker:
    extreme = tables.is_extreme
    if extreme and tables.strict:
        tables.require_safe_squares()
    # The weighted formula is also the one that recovers from overflow and underflow.
    return dense(
        "Euclidean" if w is None and not extreme else "WeightedEuclidean", tables.weights(w)
    )


def sqeuclidean(tables: Tables, w: object = None) -> Maker:
    tables.require_safe_squares()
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
    # The C library's powers give SciPy's last bits, which matter only where distances tie.
    if w is None and not tables.is_extreme and all(table.finite for table in tables.every):
        untied = tables.d > 1 and not any(map(_may_tie, tables.training))
        if p in (3, 4, 5, 6, 7) and (untied or all(_has_exact_powers(t, p) for t in tables.every)):
            return dense("WholeMinkowski", p=p, cost=3 + 400 / tables.d)
        if untied and 0.1 <= float(p) <= 20:
            return dense("QuickMinkowski", p=p, cost=50)
        if not untied and (tabulated := _from_table_of_powers(tables, float(p))):
            return tabulated
    return dense("Minkowski", tables.weights(w), p=p, cost=400)


def nan_euclidean(tables: Tables, w: object = None) -> Maker:
    tables.require_safe_squares()
    weights = tables.weights(w)
    return dense("NanEuclidean", weights, p=tables.total(weights), cost=2)


def _from_table_of_powers(tables: Tables, p: float) -> Maker | None:
    """None unless the cells take so few values that a table pays, and no sum leaves the range."""
    first, last = tables.every[0].cells, tables.every[-1].cells
    most = min(_MOST_LEVELS, math.isqrt(len(first) * last.size // 4))
    n_bytes = 48 * (first.size + last.size) + 8 * most**2
    if min(len(first), len(last)) < _LEAST_TABULATED_ROWS or not _memory.fits(n_bytes):
        return None
    cells = np.concatenate([table.cells for table in tables.every], dtype=np.float64)
    levels = np.unique(cells)
    if not 1 < len(levels) <= most:
        return None
    gaps = np.diff(levels)
    if not p * np.abs(np.log10([gaps.min(), gaps.sum()])).max() < 250:
        return None
    powers, codes = powers_of_gaps(levels, p), levels.searchsorted(cells).astype(np.uint16, "C")
    return lambda table: LevelPoints(
        codes[: len(first)] if table is tables.every[0] else codes[len(first) :], powers, p
    )


def _has_exact_powers(table: Table, p: Real) -> bool:
    if 2 * table.greatest > 2 ** (53 / float(p)):
        return False
    return bool(table.per_row(lambda rows: (rows == rows.round()).all(axis=1)).all())


def _may_tie(table: Table) -> bool:
    """Whether the first cells are whole numbers or repeat, as they do in rounded data."""
    cells = table.floats[:1024, :32][: 2048 // min(table.cells.shape[1], 32)]
    if cells.size < 256:
        return True
    cells = np.sort(cells, axis=None)
    repeats = int(np.count_nonzero(cells[1:] == cells[:-1]))
    return repeats > len(cells) // 200 or np.array_equal(cells, cells.round())
