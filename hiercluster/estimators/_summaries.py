"""What stands for a cluster: its centre, and its most central member."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from _hiercluster.metrics.groups import Triangle
from _hiercluster.metrics.points import Points
from hiercluster import _memory
from hiercluster._dask import row_blocks, task
from hiercluster._threads import Crew
from hiercluster._validation import is_sparse
from hiercluster.distance._gower import MixedTable, read_mixed
from hiercluster.distance._groups import Indices

Vector = NDArray[np.float64]

_BLOCK_CELLS = 1 << 17
_ROW_SHARE = 2.0**-40  # It changes no digit, and no sum can overflow.
_TIED = 1 + 1e-12  # Sums of the same distances, taken in another order, differ by less.


def cluster_sums(rows: Any, labels: Indices, k: int, weights: Vector) -> Any:
    """Each cluster's weighted sum of rows, in float64. It is sparse if they are."""
    n = len(labels)
    if is_sparse(rows):
        from scipy.sparse import csr_array

        return csr_array((weights, (labels, np.arange(n))), shape=(k, n)) @ rows
    sums = np.zeros((k, rows.shape[1]))
    order = labels.argsort(kind="stable")
    height = _BLOCK_CELLS // rows.shape[1] + 1
    for top in range(0, n, height):
        some = order[top : top + height]
        present, starts = np.unique(labels[some], return_index=True)
        sums[present] += np.add.reduceat(rows[some] * weights[some, None], starts)
    return sums


def means(rows: Any, labels: Indices, k: int) -> NDArray[np.float64]:
    """Each cluster's mean of each column, skipping gaps. It is NaN where there are only gaps."""
    return _divide(*_sums_and_counts(rows, labels, k))


def means_of_blocks(X: Any, labels: Any, k: int) -> NDArray[np.float64]:
    """As `means`, of a Dask array that stays where it is."""
    blocks = row_blocks(X)
    pairs = zip(blocks.parts, blocks.aligned(labels), strict=True)
    parts = [task(_sums_and_counts, rows, some, k) for rows, some in pairs]
    return _divide(*task(np.sum, parts, 0).compute())


def inertias_of_cuts(rows: Any, cuts: Sequence[Indices]) -> Vector:
    """Each cut's sum of squared distances to its means. They are nested, with the finest last."""
    finest = cuts[-1]
    sizes = np.bincount(finest).astype(np.float64)
    if not is_sparse(rows):
        rows = rows - rows[0].astype(np.float64)  # Means are more exact near the origin.
    centres = means(rows, finest, len(sizes))
    if is_sparse(rows):
        within = max(np.square(rows.data).sum() - sizes @ np.square(centres).sum(axis=1), 0)
    else:
        rows -= centres[finest]
        within = np.einsum("ij,ij->", rows, rows)
    inertias = np.full(len(cuts), within)
    parents = np.empty(len(sizes), np.intp)
    for place, cut in enumerate(cuts[:-1]):
        parents[finest] = cut
        shares = sizes / np.bincount(parents, sizes)[parents]
        offsets = centres - cluster_sums(centres, parents, parents.max() + 1, shares)[parents]
        inertias[place] += np.einsum("i,ij,ij->", sizes, offsets, offsets)
    return inertias


def mixed_centres(X: Any, labels: Indices) -> NDArray[Any]:
    """As `means`, with the commonest category of each column that has categories, or None."""
    table = read_mixed(X, "X", True)
    centres: NDArray[Any] = means(table.cells, labels, labels.max() + 1)
    for j, (codes, levels, _) in enumerate(table.columns if isinstance(table, MixedTable) else []):
        if levels is not None:
            centres = centres.astype(object, copy=False)
            centres[:, j] = None
            known = ~np.isnan(codes)
            pairs = np.column_stack([labels[known], codes[known].astype(np.intp)])
            pairs, counts = np.unique(pairs, axis=0, return_counts=True)
            for cluster, code in pairs[np.argsort(-counts, kind="stable")[::-1]].tolist():
                centres[cluster, j] = levels[code]
    return centres


def medoids(points: Points, labels: Indices, crew: Crew) -> Indices:
    """The first row of each cluster whose distances to the others have the least sum."""
    order, sizes = labels.argsort(kind="stable"), np.bincount(labels)
    starts = sizes.cumsum() - sizes
    chosen: Indices = order[starts]
    for cluster in np.flatnonzero(sizes > 2).tolist():
        # Last row first, which reads condensed distances in their own order.
        members = order[starts[cluster] : starts[cluster] + sizes[cluster]][::-1].copy()
        sums = np.zeros((1, len(members)))
        panel = points.panel(members)
        Triangle(points, members, np.zeros_like(members), panel, sums, crew).run(crew)
        sums[np.isnan(sums)] = np.inf  # A graph or a threshold may have kept such a pair unseen.
        least = sums.min()
        chosen[cluster] = members[sums[0] <= max(least * _TIED, least / _TIED)].min()
    return chosen


def _sums_and_counts(rows: Any, labels: Indices, k: int) -> NDArray[np.float64]:
    shares = np.full(len(labels), _ROW_SHARE)
    counts = np.bincount(labels, shares, k)[:, None]
    _memory.require(lambda clusters: 32 * clusters * rows.shape[1], k, "Averaging", "clusters")
    sums = cluster_sums(rows, labels, k, shares)
    if is_sparse(sums):
        sums = sums.toarray()
    elif np.isnan(sums).any():
        present = ~np.isnan(rows)
        sums = cluster_sums(np.where(present, rows, 0), labels, k, shares)
        counts = cluster_sums(present, labels, k, shares)
    return np.stack(np.broadcast_arrays(sums, counts))


def _divide(sums: NDArray[np.float64], counts: NDArray[np.float64]) -> NDArray[np.float64]:
    return sums / np.where(counts > 0, counts, np.nan)
