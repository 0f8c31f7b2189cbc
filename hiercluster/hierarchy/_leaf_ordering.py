"""The order of leaves that puts similar observations side by side."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from _hiercluster.tree.leaf_ordering import best_flips
from hiercluster import _memory
from hiercluster._threads import start_crew
from hiercluster._validation import as_real_array, require_finite
from hiercluster.distance import pdist
from hiercluster.hierarchy._merges import as_merges, linkage_matrix
from hiercluster.hierarchy._statistics import as_distances_for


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
    distances = as_distances_for(
        merges, pdist(y, metric) if np.ndim(y) == 2 else as_real_array(y, "y"), "y"
    )
    require_finite(distances, "y")
    _memory.require(lambda n: 8.0 * n * n, merges.n, "Optimal leaf ordering", "observations")
    with start_crew("Ordering leaves") as crew:
        flips, length = best_flips(merges, distances, crew)
    if not math.isfinite(length):
        raise ValueError("The distances are too large: their sum overflows. Rescale them.")
    ordered = linkage_matrix(merges)
    ordered[flips, :2] = ordered[flips, 1::-1]
    return ordered
