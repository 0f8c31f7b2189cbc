"""Flat clusters straight from observations."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hiercluster._engines.methods import METHODS
from hiercluster._validation import require_choice
from hiercluster.distance import pdist
from hiercluster.hierarchy._flat import CRITERIA, fcluster
from hiercluster.hierarchy._linkage import linkage


def fclusterdata(
    X: ArrayLike,
    t: float,
    criterion: str = "inconsistent",
    metric: Any = "euclidean",
    depth: int = 2,
    method: str = "single",
    R: ArrayLike | None = None,
) -> NDArray[np.int32]:
    """Build the tree of some observations and cut it: `linkage`, then `fcluster`.

    Parameters
    ----------
    X : array_like of shape (n, d)
        Observations, one per row.
    t, criterion, depth, R
        As in `fcluster`.
    metric, method
        As in `linkage`.

    Returns
    -------
    ndarray of int32, of shape (n,)
        Each observation's cluster, counting from 1.
    """
    require_choice(criterion, CRITERIA[:3], "criterion")
    if np.ndim(X) != 2:
        raise TypeError(
            f"X must be a table with a row per observation, not of shape {np.shape(X)}."
        )
    # Unlike its `linkage`, SciPy's `fclusterdata` lets Ward, centroid and median take any metric.
    is_geometric = METHODS[require_choice(method, METHODS, "method")].is_geometric
    y = pdist(X, metric) if is_geometric and metric not in ("euclidean", "precomputed") else X
    return fcluster(linkage(y, method, metric), t, criterion, depth, R)
