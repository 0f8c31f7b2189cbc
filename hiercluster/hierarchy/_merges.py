"""The one gate between a user's linkage matrix and the kernels."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from _hiercluster.tree.merges import Merges
from hiercluster._validation import as_floats, as_real_array

__all__ = [
    "Merges",
    "as_merges",
    "linkage_matrix",
    "read_rows",
    "require_rows",
    "require_same_leaves",
]


def as_merges(Z: ArrayLike, name: str = "Z") -> Merges:
    """Return a checked copy of the tree, or raise an error that names the first bad row.

    Heights may be negative, as they are when `linkage` is given negated similarities.
    """
    array = as_real_array(Z, name)
    require_rows(array, name, 4)
    # SciPy's own tests give the only merge of two observations a count of 4.
    return read_rows(as_floats(array), name, check_counts=len(array) > 1)


def require_rows(array: NDArray[Any], name: str, n_columns: int) -> None:
    if array.ndim != 2 or array.shape[1] != n_columns:
        raise ValueError(
            f"{name} must have a row per merge and {n_columns} columns, but its shape is "
            f"{array.shape}."
        )
    if len(array) == 0:
        raise ValueError(f"{name} has no rows: a tree needs at least two observations.")


def read_rows(Z: NDArray[Any], name: str, *, check_counts: bool, first_id: int = 0) -> Merges:
    """`Z` counts ids from 0. Errors count them from `first_id`, as the user does."""
    merges = Merges(Z, check_counts)
    if merges.faulty_row >= 0:
        fault = _describe_fault(Z, merges, first_id)
        raise ValueError(f"{name} is not a valid linkage matrix: row {merges.faulty_row} {fault}.")
    return merges


def require_same_leaves(merges: Merges, n: int) -> None:
    if n != merges.n:
        raise ValueError(f"y covers {n:,} observations, and the tree has {merges.n:,}.")


def linkage_matrix(merges: Merges) -> NDArray[np.float64]:
    Z = np.empty((merges.n - 1, 4))
    Z[:, :2], Z[:, 2], Z[:, 3] = merges.children, merges.heights, merges.sizes[merges.n :]
    return Z


def _describe_fault(Z: NDArray[Any], merges: Merges, first_id: int) -> str:
    row = merges.faulty_row
    left, right, height, *counts = Z[row].tolist()
    for node in (left, right):
        joins = f"joins the cluster id {node + first_id:.15g}"
        if not node.is_integer():
            return f"{joins}, which is not a whole number"
        if not 0 <= node < merges.n + row:
            return (
                f"{joins}, which is out of range: the clusters formed by then are {first_id} to "
                f"{merges.n + row - 1 + first_id}"
            )
        earlier = np.flatnonzero((Z[:row, :2] == node).any(axis=1))
        if len(earlier):
            return f"{joins}, which row {earlier[0]} has joined already: each id is used only once"
        if left == right:
            return f"{joins} to itself: each id is used only once"
    if math.isnan(height) or not counts:
        return "has a missing (NaN) height"
    size = merges.sizes[merges.n + row]
    verdict = "excessive observations" if counts[0] > size else "a wrong number of observations"
    return (
        f"has {verdict} in its count: {counts[0]:.15g}, where the clusters that it joins hold "
        f"{size}. from_mlab_linkage(Z[:, :3] + [1, 1, 0]) computes the counts"
    )
