"""Distances from points to whole groups of points, without the matrix of pairs."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from _hiercluster.metrics.groups import Rectangle, Reduction, Triangle
from hiercluster import _memory
from hiercluster._engines.stored import index_condensed
from hiercluster._threads import Crew
from hiercluster.distance._pairwise import condensed
from hiercluster.distance._prepared import Prepared

How = Literal["sum", "min", "max"]
Indices = NDArray[np.intp]

_START = {"sum": 0.0, "min": np.inf, "max": -np.inf}
_SLAB_BYTES = 16_000_000
_FEW_GROUPS = 64  # So many sums for each point still count as linear memory.
# So few points make too few blocks to share among threads, which matters if pairs cost so much.
_FEW_POINTS, _COSTLY_PAIR = 256, 2000


def to_groups(
    points: Prepared, members: Prepared, labels: Indices, n_groups: int, how: How, crew: Crew
) -> NDArray[np.float64]:
    """The sum, least or greatest distance from each point to each group, as (points, groups).

    `labels` has each member's group, from 0. If `points is members`, a point is 0 from itself.
    An empty group gets 0, infinity or minus infinity. An undefined distance is an error.
    """
    results = np.empty((n_groups, points.n))
    for rows, slab in to_groups_in_slabs(points, members, labels, n_groups, how, crew):
        results[:, rows] = slab
    return results.T


def to_groups_in_slabs(
    points: Prepared, members: Prepared, labels: Indices, n_groups: int, how: How, crew: Crew
) -> Iterator[tuple[Indices, NDArray[np.float64]]]:
    """As `to_groups`, in linear memory: some points, and their results as (groups, points)."""
    labels = np.array(labels, np.intp)
    if labels.shape != (members.n,) or not ((labels >= 0) & (labels < n_groups)).all():
        raise ValueError(f"Each of {members.n} members needs a label from 0 to {n_groups - 1}.")
    if points is members and how == "sum" and _suits_triangle(points, n_groups):
        slabs = _triangle(points, labels, n_groups, crew)
    else:
        slabs = _rectangles(points, members, labels, n_groups, how, crew)
    for rows, slab in slabs:
        if not slab.max(initial=0) < np.inf:
            undefined = ~np.isfinite(slab[np.unique(labels)]).all(axis=0)
            if undefined.any():
                raise _undefined_pair(points, int(rows[undefined].min()), members, crew)
        yield rows, slab


def _suits_triangle(points: Prepared, n_groups: int) -> bool:
    """A stored matrix is quicker to read in its own order."""
    sum_bytes = 8 * n_groups * points.n
    return (
        points.metric != "precomputed"
        and (n_groups <= _FEW_GROUPS or sum_bytes <= 2 * _SLAB_BYTES)
        and _memory.fits(2 * sum_bytes + points.points.panel_bytes(points.n))
    )


def _triangle(
    points: Prepared, labels: Indices, n_groups: int, crew: Crew
) -> Iterator[tuple[Indices, NDArray[np.float64]]]:
    order = labels.argsort(kind="stable")
    sums = np.zeros((n_groups, points.n))
    source, n = points.points, points.n
    is_few = 2 <= n <= _FEW_POINTS and source.cost >= _COSTLY_PAIR and points.metric is not None
    if is_few and _memory.fits(8 * n * n + 2 * source.panel_bytes(n)):
        stored = index_condensed(condensed(points, crew), crew)
        source = stored.points if stored.least >= 0 else source
    Triangle(source, order, labels[order], source.panel(order), sums, crew).run(crew)
    yield order, sums


def _rectangles(
    points: Prepared, members: Prepared, labels: Indices, n_groups: int, how: How, crew: Crew
) -> Iterator[tuple[Indices, NDArray[np.float64]]]:
    def bytes_for(width: int) -> float:
        return 16 * n_groups * width + int(points.points.panel_bytes(width))

    width = 1 << 16
    while width > 64 and (bytes_for(width) > 2 * _SLAB_BYTES or not _memory.fits(bytes_for(width))):
        width //= 2
    every = np.arange(members.n, dtype=np.intp)
    for first in range(0, points.n, width):
        rows = np.arange(first, min(first + width, points.n), dtype=np.intp)
        slab = np.full((n_groups, len(rows)), _START[how])
        sweep = Rectangle(members.points, every, labels, points.points.panel(rows), slab, crew)
        own_row = first if points is members else members.n
        sweep.run(Reduction[how.upper()], own_row, crew, first / points.n, len(rows) / points.n)
        yield rows, slab


def _undefined_pair(points: Prepared, row: int, members: Prepared, crew: Crew) -> ValueError:
    every = np.arange(members.n, dtype=np.intp)
    distances = np.zeros((members.n, 1))
    panel = points.points.panel(np.array([row], np.intp))
    own_row = row if points is members else members.n
    sweep = Rectangle(members.points, every, every, panel, distances, crew)
    sweep.run(Reduction.SUM, own_row, crew, 0, 0)
    member = int(np.isfinite(distances).argmin())
    return points.undefined_pair(row, member, None if points is members else members)
