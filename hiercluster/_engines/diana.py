"""DIANA's tree, from distances that are computed as needed or, where that is slower, stored."""

import numpy as np

from _hiercluster.divisive.diana import Diana
from hiercluster import _memory
from hiercluster._engines.trees import LinkageMatrix
from hiercluster._threads import Crew
from hiercluster.distance._pairwise import condensed
from hiercluster.distance._prepared import Prepared, prepare

_COSTLIER_THAN_READING = 48  # In units of `Points.cost`.
_BYTES_PER_POINT = 200


def diana(prepared: Prepared, crew: Crew) -> LinkageMatrix:
    points, n = prepared.points, prepared.n
    _memory.require(lambda rows: points.panel_bytes(rows) + _BYTES_PER_POINT * rows, n, "DIANA")
    if points.cost > _COSTLIER_THAN_READING and _memory.fits(4 * n * n + points.panel_bytes(n)):
        distances = condensed(prepared, crew)
        if np.isfinite(distances.max()):  # Otherwise the kernel will name the pair.
            points = prepare(distances, "precomputed").points
    try:
        Z: LinkageMatrix = Diana(points, crew).linkage_matrix()
    except FloatingPointError as pair:
        raise prepared.undefined_pair(*pair.args) from None
    return Z
