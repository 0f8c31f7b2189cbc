"""MATLAB's linkage matrices, which count ids from 1 and have no column of counts."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hiercluster._validation import as_floats, as_real_array
from hiercluster.hierarchy._merges import as_merges, linkage_matrix, read_rows, require_rows

_SHIFT = np.array([1.0, 1.0, 0.0])


def from_mlab_linkage(Z: ArrayLike) -> NDArray[np.float64]:
    """Convert MATLAB's matrix of shape (n - 1, 3) to a linkage matrix. Empty input stays empty."""
    array = as_real_array(Z, "Z")
    if array.shape[:1] == (0,):
        return array.astype(np.float64)
    require_rows(array, "Z", 3)
    return linkage_matrix(read_rows(as_floats(array) - _SHIFT, "Z", check_counts=False, first_id=1))


def to_mlab_linkage(Z: ArrayLike) -> NDArray[np.float64]:
    """Convert a linkage matrix to MATLAB's, of shape (n - 1, 3). Empty input stays empty."""
    array = as_real_array(Z, "Z")
    if array.shape == (0,):
        return array.astype(np.float64)
    matlab: NDArray[np.float64] = linkage_matrix(as_merges(array))[:, :3] + _SHIFT
    return matlab
