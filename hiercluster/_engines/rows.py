"""Runs the spaces that keep distances, as a whole matrix or as cached rows, within the budget."""

import math

import numpy as np

from _hiercluster.linkage.space import OVERFLOW
from _hiercluster.metrics.points import Points
from _hiercluster.spaces.matrix import MOST_POINTS, matrix_of_points
from _hiercluster.spaces.row_cache import bytes_per_row
from _hiercluster.spaces.rows import RowSpace
from _hiercluster.spaces.triangle import Triangle
from hiercluster import _memory
from hiercluster._engines.methods import Merges, Method, merges_in
from hiercluster._engines.stored import Stored, index_condensed, is_not_finite
from hiercluster._threads import Crew
from hiercluster.distance._pairwise import condensed
from hiercluster.distance._prepared import Prepared

# m merged clusters leave at most n - m columns, so n²/4 cells always do, bar some slack.
_ROWS_PER_POINT = 0.285
_BOOKKEEPING_PER_POINT = 400
_DEAR_COST = 24
_SMALL_MATRIX_POINTS = 5000
_CACHED_VALUES = 6000
_MOST_ROW_WORK = 2e6  # Ctrl-C must wait for a band of the matrix's rows.
_FEW_POINTS = 256  # Their wide rows are shared among threads only by `condensed`.


def merge_measured(prepared: Prepared, method: Method, crew: Crew) -> Merges:
    if is_worth_storing(prepared, method, crew):
        stored = index_condensed(condensed(prepared, crew), crew)
        if math.isnan(stored.least):
            raise prepared.undefined_pair(*stored.first_pair(is_not_finite))
        return merge_stored(stored, method, crew)
    try:
        return merge_by_rows(prepared.points, method, crew)
    except FloatingPointError as pair:
        raise prepared.undefined_pair(*pair.args) from None


def merge_stored(stored: Stored, method: Method, crew: Crew) -> Merges:
    scale = _safe_scale(max(stored.greatest, -stored.least), method)
    triangle = Triangle(stored.values, stored.offsets, stored.floor, scale, stored.is_mirrored)
    pairs, heights = merge_by_rows(triangle, method, crew)
    if scale < 1 and np.abs(heights).max() > np.finfo(np.float64).max * scale:
        raise ValueError(OVERFLOW)
    return pairs, heights / scale


def _safe_scale(largest: float, method: Method) -> float:
    """A power of two, which changes no digit, that keeps the method's arithmetic in range."""
    if method.is_geometric:
        return math.ldexp(1.0, min(440 - math.frexp(largest)[1], 1023))
    return 2.0**-64 if largest > 1e280 else 1.0


def is_worth_storing(prepared: Prepared, method: Method, crew: Crew) -> bool:
    """Whether to compute all distances first, which reads the points far fewer times."""
    points, n = prepared.points, prepared.n
    if n > _FEW_POINTS and prepared.metric is not None and fits_matrix(points):
        return False
    dear_cost = _DEAR_COST if n <= _SMALL_MATRIX_POINTS else 5 * _DEAR_COST
    # The heap's algorithm reads most rows twice.
    cost = points.cost if method.is_reducible else 3 * points.cost
    if cost < dear_cost or n * points.cost < _CACHED_VALUES:
        return False
    return _memory.fits(4 * n * n + _bytes_needed(points, n, _ample_rows(n), crew))


def fits_matrix(points: Points) -> bool:
    n = points.n
    return (
        n <= MOST_POINTS
        and n * points.cost <= _MOST_ROW_WORK
        and _memory.fits(8 * (n + 16) * (n + 64) + points.panel_bytes(n))
    )


def merge_by_rows(points: Points, method: Method, crew: Crew) -> Merges:
    n = points.n
    if fits_matrix(points):
        return merges_in(matrix_of_points(points, method.code, crew))
    n_rows = _ample_rows(n)
    if not _memory.fits(_bytes_needed(points, n, n_rows, crew)):
        _memory.require(
            lambda m: _bytes_needed(points, m, _fewest_rows(m), crew), n, "Linkage", "observations"
        )
        spare = _memory.budget() - _bytes_needed(points, n, 0, crew)
        n_rows = max(int(spare / bytes_per_row(n)), _fewest_rows(n))
    return merges_in(RowSpace(points, method.code, n_rows, crew))


def _ample_rows(n: int) -> int:
    return max(int(_ROWS_PER_POINT * n), _fewest_rows(n))


def _fewest_rows(n: int) -> int:
    """So many that an evicted cluster, being among the smallest, has about √n points at most."""
    return max(math.isqrt(n), 16)


def _bytes_needed(points: Points, n: int, n_rows: int, crew: Crew) -> int:
    largest_evicted = 2 * _fewest_rows(n)
    tables = crew.size * 8 * largest_evicted * (largest_evicted + 512)
    # One panel has the live points, the others the points of evicted clusters.
    panels = 2 * points.panel_bytes(n)
    return int(n_rows * bytes_per_row(n) + panels + tables + _BOOKKEEPING_PER_POINT * n)
