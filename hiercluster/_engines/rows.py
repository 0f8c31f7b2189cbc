"""Runs the space of cached rows, within the memory budget."""

import math

from _hiercluster.metrics.points import Points
from _hiercluster.spaces.matrix import MOST_POINTS, MatrixSpace
from _hiercluster.spaces.row_cache import bytes_per_row
from _hiercluster.spaces.rows import RowSpace
from hiercluster import _memory
from hiercluster._engines.methods import Merges, Method
from hiercluster._threads import Crew

# m merged clusters leave at most n - m columns, so n²/4 cells always do, bar some slack.
_ROWS_PER_POINT = 0.285
_ALL_ROWS_UP_TO = 1024  # 8 MB.
_BOOKKEEPING_PER_POINT = 400
_DEAR_COST = 24
_SMALL_MATRIX_POINTS = 5000
_CACHED_VALUES = 6000
_SMALL_WORK = 4e6


def is_worth_storing(points: Points, method: Method, crew: Crew) -> bool:
    """Whether to compute all distances first, which reads the points far fewer times."""
    n = points.n
    dear_cost = _DEAR_COST if n <= _SMALL_MATRIX_POINTS else 5 * _DEAR_COST
    # The heap's algorithm reads most rows twice.
    cost = points.cost if method.is_reducible else 3 * points.cost
    if cost < dear_cost or n * points.cost < _CACHED_VALUES:
        return False
    return _memory.fits(4 * n * n + _bytes_needed(points, n, _ample_rows(n), crew))


def merge_by_rows(points: Points, method: Method, crew: Crew) -> Merges:
    n = points.n
    if n <= MOST_POINTS and n * n * points.cost < _SMALL_WORK and _memory.fits(8 * n * (n + 64)):
        return method.merge_all(MatrixSpace(points, method.code, crew))
    n_rows = _ample_rows(n)
    if not _memory.fits(_bytes_needed(points, n, n_rows, crew)):
        _memory.require(
            lambda m: _bytes_needed(points, m, _fewest_rows(m), crew), n, "Linkage", "observations"
        )
        spare = _memory.budget() - _bytes_needed(points, n, 0, crew)
        n_rows = max(int(spare / bytes_per_row(n)), _fewest_rows(n))
    return method.merge_all(RowSpace(points, method.code, n_rows, crew))


def _ample_rows(n: int) -> int:
    return n if n <= _ALL_ROWS_UP_TO else int(_ROWS_PER_POINT * n)


def _fewest_rows(n: int) -> int:
    """So many that an evicted cluster, being among the smallest, has about √n points at most."""
    return max(math.isqrt(n), 16)


def _bytes_needed(points: Points, n: int, n_rows: int, crew: Crew) -> int:
    largest_evicted = 2 * _fewest_rows(n)
    tables = crew.size * 8 * largest_evicted * (largest_evicted + 512)
    # One panel has the live points, the others the points of evicted clusters.
    panels = 2 * points.panel_bytes(n)
    return int(n_rows * bytes_per_row(n) + panels + tables + _BOOKKEEPING_PER_POINT * n)
