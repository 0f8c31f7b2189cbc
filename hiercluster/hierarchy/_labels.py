"""Flat clusters held against a tree, or against each other."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from _hiercluster.tree.layout import lay_out
from hiercluster._validation import as_real_array
from hiercluster.hierarchy._merges import as_merges


def leaders(Z: ArrayLike, T: ArrayLike) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Find the node of the tree at the top of each flat cluster.

    Parameters
    ----------
    Z : array_like of shape (n - 1, 4)
        A linkage matrix.
    T : array_like of int, of shape (n,)
        Each observation's cluster, as `fcluster` returns. Every cluster must be a whole subtree.

    Returns
    -------
    L : ndarray of int32
        The nodes' ids: an observation if below n, and otherwise row ``id - n`` of `Z`.
    M : ndarray of int32
        The label of each of those nodes' clusters.
    """
    merges = as_merges(Z)
    given = as_real_array(T, "T")
    if given.dtype.kind not in "iu":
        raise TypeError(f"T must hold integer labels, not {given.dtype}.")
    if given.shape != (merges.n,):
        raise ValueError(f"T must have {merges.n} labels, but its shape is {given.shape}.")
    labels = given.astype(np.int32)
    if (labels != given).any():
        raise ValueError(f"T's label at position {(labels != given).argmax()} exceeds int32.")

    first_labels, uniform = merges.shared_labels(labels)
    tips, mixed_rows, _, _ = lay_out(merges, merges.children, uniform[merges.n :].view(np.uint8))
    children = merges.children[mixed_rows].ravel()
    nodes = children[uniform[children]] if len(children) else tips
    found = first_labels[nodes].astype(np.int32)
    distinct, counts = np.unique(found, return_counts=True)
    if len(distinct) < len(found):
        label = distinct[counts.argmax()]
        first, second = nodes[found == label][:2]
        raise ValueError(
            f"T is not a cut of Z: the cluster labelled {label} is not one subtree. It holds nodes "
            f"{first} and {second}, but not everything between them."
        )
    return nodes.astype(np.int32), found


def is_isomorphic(T1: ArrayLike, T2: ArrayLike) -> bool:
    """Tell whether two sequences of labels make the same clusters, whatever their names."""
    first, second = np.asarray(T1), np.asarray(T2)
    if first.ndim != 1 or first.shape != second.shape:
        raise ValueError(
            "T1 and T2 must be one-dimensional and equally long, but their shapes are "
            f"{first.shape} and {second.shape}."
        )
    return _determines(first, second) and _determines(second, first)


def _determines(first: NDArray[Any], second: NDArray[Any]) -> bool:
    """Whether observations that share a label in `first` always share one in `second`."""
    if first.dtype.kind in "iu" and len(first) and 0 <= first.min() <= first.max() <= len(first):
        codes = first
    else:
        codes = np.unique(first, return_inverse=True)[1]
    partner = np.empty(len(first) + 1, second.dtype)
    partner[codes] = second
    return np.array_equal(partner[codes], second, equal_nan=second.dtype.kind == "f")
