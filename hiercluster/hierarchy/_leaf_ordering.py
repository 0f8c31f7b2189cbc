"""The order of leaves that puts similar observations side by side."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from _hiercluster.tree.leaf_ordering import best_flips
from hiercluster import _memory
from hiercluster._engines.inputs import Source, condensed_distances, read_source
from hiercluster._engines.stored import Stored
from hiercluster._threads import start_crew
from hiercluster._validation import as_floats, first_true
from hiercluster.distance import squareform
from hiercluster.hierarchy._merges import as_merges, linkage_matrix, require_same_leaves


def optimal_leaf_ordering(
    Z: ArrayLike, y: ArrayLike, metric: Any = "euclidean"
) -> NDArray[np.float64]:
    """Swap children so that the distances between neighbouring leaves have the least sum.

    The optimum is exact. It takes up to n³/3 additions, and 8·n² bytes beyond the distances.

    Parameters
    ----------
    Z : array_like of shape (n - 1, 4)
        A linkage matrix.
    y : array_like
        Condensed distances or observations, as in `linkage`.
    metric : str or callable
        As in `linkage`.

    Returns
    -------
    ndarray of shape (n - 1, 4)
        A copy of `Z` in which some rows have their first two columns swapped.
    """
    merges = as_merges(Z)
    with start_crew("Ordering leaves") as crew:
        source = read_source(y, metric, crew)
        require_same_leaves(merges, source.n)
        require_room_to_order(source)
        distances = as_floats(condensed_distances(source, crew))
        if not isinstance(source, Stored) and not np.isfinite(distances.max()):
            i, j = first_true(squareform(~np.isfinite(distances)))
            raise source.undefined_pair(i, j)
        flips, length = best_flips(merges, distances, crew)
    if not math.isfinite(length):
        raise ValueError("The distances are too large: their sum overflows. Rescale them.")
    ordered = linkage_matrix(merges)
    ordered[flips, :2] = ordered[flips, 1::-1]
    return ordered


def require_room_to_order(source: Source) -> None:
    """The table of paths is square, and the distances may need a condensed float64 copy."""
    in_place = (
        isinstance(source, Stored)
        and source.values.itemsize == 8
        and len(source.values) < source.n**2
    )
    per_cell = 8.0 if in_place else 12.0
    _memory.require(lambda n: per_cell * n * n, source.n, "Optimal leaf ordering", "observations")
