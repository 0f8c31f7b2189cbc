"""Single linkage: the minimum spanning tree, in the order in which SciPy finds its edges."""

import numpy as np
from numpy.typing import NDArray

from _hiercluster.linkage.labelling import linkage_matrix
from _hiercluster.spanning.point_prim import PointPrim
from _hiercluster.spanning.prim import StoredPrim
from hiercluster._threads import Crew
from hiercluster._validation import Floats
from hiercluster.distance._prepared import Prepared

Matrix = NDArray[np.float64]


def single_from_distances(
    values: Floats, offsets: NDArray[np.intp], floor: float, crew: Crew
) -> Matrix:
    """Pair i < j is `values[offsets[i] + j]`, or `floor` if that is more."""
    return _from_walk(*StoredPrim(values, offsets, floor, crew).grow())


def single_from_points(prepared: Prepared, crew: Crew) -> Matrix:
    try:
        return _from_walk(*PointPrim(prepared.points, crew).grow())
    except FloatingPointError as error:
        raise prepared.undefined_pair(*error.args) from None


def _from_walk(order: NDArray[np.intp], heights: Matrix) -> Matrix:
    """Each point merges with the cluster of the one that joined before it."""
    pairs = np.empty((len(heights), 2), np.intp)
    pairs[:, 0], pairs[:, 1] = order[:-1], order[1:]
    Z: Matrix = linkage_matrix(pairs, heights, True)
    return Z
