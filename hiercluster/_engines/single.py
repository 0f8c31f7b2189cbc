"""Single linkage: the minimum spanning tree, in the order in which SciPy finds its edges."""

import math

import numpy as np
from numpy.typing import NDArray

from _hiercluster.linkage.labelling import linkage_matrix, stable_order
from _hiercluster.neighbors.screens import PanelScreen
from _hiercluster.spanning.boruvka import Boruvka
from _hiercluster.spanning.point_prim import BatchPrim, PointPrim
from _hiercluster.spanning.prim import StoredPrim
from _hiercluster.spanning.shortlists import BYTES_PER_POINT
from _hiercluster.spanning.walk import walk_graph
from hiercluster import _memory
from hiercluster._engines.methods import EXACT_TIES_UP_TO, METHODS
from hiercluster._engines.rows import fits_matrix, is_worth_storing, merge_measured
from hiercluster._engines.searches import PointIndex, index_points, product_screen
from hiercluster._threads import Crew
from hiercluster._validation import Floats
from hiercluster.distance._prepared import Prepared

Matrix = NDArray[np.float64]
Indices = NDArray[np.intp]

_TIES_PER_COORDINATE = 6
_LEAST_SAFE_SQUARE = 1e-280
_CACHED_PANEL_BYTES = 12e6
_LEAST_SCREENED_WORK = 12_000  # Rows times columns.
# Up to so many points, or more with costly pairs, the whole matrix beats rows and the screen.
_MOST_MATRIX_ROWS = 600
_MOST_COSTLY_MATRIX_ROWS = 1000
_COSTLY_PAIR = 64
_WALK_BYTES = 80  # Per edge.
_PRIM_BYTES = 160  # Per point, the linkage matrix included.


def single_from_distances(values: Floats, offsets: Indices, floor: float, crew: Crew) -> Matrix:
    """Pair i < j is `values[offsets[i] + j]`, or `floor` if that is more."""
    order, heights = StoredPrim(values, offsets, floor, crew).grow()
    return from_walk(order, heights)


def single_from_points(prepared: Prepared, crew: Crew, *, oriented: bool = False) -> Matrix:
    """If `oriented`, a row's first child is the one reached first, as in scikit-learn."""
    index = index_points(prepared, crew)
    Z = None if index is None else by_boruvka(index, crew, oriented)
    if Z is None and _suits_matrix(prepared, crew):
        pairs, heights = merge_measured(prepared, METHODS["single"], crew)
        Z = linkage_matrix(pairs, heights, True, oriented=oriented)
    if Z is not None:
        return Z
    try:
        order, heights = choose_prim(prepared, crew).grow()
    except FloatingPointError as error:
        raise prepared.undefined_pair(*error.args) from None
    return from_walk(order, heights, oriented)


def _suits_matrix(prepared: Prepared, crew: Crew) -> bool:
    """A function is called for each pair once, which only Prim's algorithm does."""
    most = _MOST_COSTLY_MATRIX_ROWS if prepared.points.cost >= _COSTLY_PAIR else _MOST_MATRIX_ROWS
    if prepared.metric is None or prepared.n > most:
        return False
    return fits_matrix(prepared.points) or is_worth_storing(prepared, METHODS["single"], crew)


def choose_prim(prepared: Prepared, crew: Crew) -> PointPrim:
    points, n = prepared.points, prepared.n
    panel_bytes, batch_bytes = points.panel_bytes(n), (_PRIM_BYTES + BYTES_PER_POINT) * n
    if n * points.cost >= _LEAST_SCREENED_WORK:
        screen = product_screen(prepared, batch_bytes + panel_bytes, crew)
        if screen is not None:
            return BatchPrim(screen, crew)
    _memory.require(lambda rows: points.panel_bytes(rows) + _PRIM_BYTES * rows, n, "Single linkage")
    # Batches cost up to two passes, which pays only if reading a point costs more than using it.
    is_streamed = panel_bytes > _CACHED_PANEL_BYTES and points.cost * n < panel_bytes
    if is_streamed and _memory.fits(batch_bytes + panel_bytes):
        return BatchPrim(PanelScreen(points), crew)
    return PointPrim(points, crew)


def by_boruvka(index: PointIndex, crew: Crew, oriented: bool = False) -> Matrix | None:
    """The linkage matrix, or None where only Prim's algorithm can give it."""
    tree, n = index.tree, len(index.distinct_of)
    tie_room = _TIES_PER_COORDINATE * tree.n * (tree.d + 1)
    forest = Boruvka(tree, index.metric, math.inf, tie_room, crew)
    if forest.n_components > 1 or not (forest.has_all_ties or n > EXACT_TIES_UP_TO):
        return None
    ends, lengths = forest.edges["ends"], forest.edges["length"]
    if lengths.min(initial=1) < _LEAST_SAFE_SQUARE:
        return None
    heights = np.sqrt(lengths) if index.metric == "euclidean" else lengths.copy()
    rows = np.asarray(tree.order)
    if len(heights) == n - 1 == tree.n - 1 and not oriented and np.diff(np.sort(heights)).all():
        Z: Matrix = linkage_matrix(rows[ends], heights, True)
        return Z
    _memory.require(lambda edges: _WALK_BYTES * edges, len(ends), "Ordering ties", "edges")
    walk, walk_heights = walk_graph(ends, heights, rows, crew)
    if tree.n < n:
        walk, walk_heights = _with_duplicates(walk, walk_heights, index.distinct_of)
    return from_walk(walk, walk_heights, oriented)


def _with_duplicates(
    walk: Indices, heights: Matrix, distinct_of: Indices
) -> tuple[Indices, Matrix]:
    """The copies of a point follow it at once, in the order of their rows."""
    step_of = np.empty(len(walk))
    step_of[walk] = np.arange(len(walk))
    full_heights = np.zeros(len(distinct_of) - 1)
    full_heights[np.cumsum(np.bincount(distinct_of)[walk[:-1]]) - 1] = heights
    return stable_order(step_of[distinct_of]), full_heights


def from_walk(order: Indices, heights: Matrix, oriented: bool = False) -> Matrix:
    """Each point merges with the cluster of the one that joined before it."""
    pairs = order.repeat(2)[1:-1].reshape(-1, 2)
    Z: Matrix = linkage_matrix(pairs, heights, True, oriented=oriented)
    return Z
