"""The geometry of a dendrogram, shared by `dendrogram` and `hiercluster.plot`."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from _hiercluster.tree.layout import lay_out
from hiercluster.hierarchy._merges import Merges


class Layout(NamedTuple):
    """A link is a bracket of four corners. A tip is a leaf or a folded subtree, at height 0."""

    tips: NDArray[np.intp]  # Node ids from left to right. Tip i is at position i.
    rows: NDArray[np.intp]  # The row of each link, in post-order.
    children: NDArray[np.intp]  # The left and right node of each link.
    positions: NDArray[np.float64]  # Of each link's corners.
    heights: NDArray[np.float64]  # Of each link's corners.
    first_tips: NDArray[np.intp]  # Of each node, or -1 if it is hidden.


def layout_of(
    merges: Merges, folded: NDArray[np.bool_], swapped: NDArray[np.bool_] | None = None
) -> Layout:
    """Lay out the tree with its `folded` rows as tips, and its `swapped` rows turned over."""
    children = merges.children
    if swapped is not None:
        children = np.where(swapped[:, None], children[:, ::-1], children)
    tips, rows, first_tips, positions = lay_out(merges, children, folded.view(np.uint8))
    children = children[rows]
    tops = np.zeros(2 * merges.n - 1)
    tops[merges.n + rows] = merges.heights[rows]
    heights = np.empty((len(rows), 4))
    heights[:, ::3] = tops[children]
    heights[:, 1:3] = merges.heights[rows, None]
    return Layout(tips, rows, children, positions[children].repeat(2, axis=1), heights, first_tips)
