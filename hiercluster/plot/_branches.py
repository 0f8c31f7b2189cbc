"""The lines of a tree, coloured by cluster."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from hiercluster.estimators._base import last_step
from hiercluster.hierarchy._drawing import height_range
from hiercluster.hierarchy._layout import Layout, layout_of
from hiercluster.plot._groups import Groups, as_groups, is_model
from hiercluster.plot._style import INK
from hiercluster.tree import Tree

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def as_tree(source: Any) -> tuple[Tree, Groups | None]:
    """The tree of a model, a `Tree` or a linkage matrix; and the model's clusters."""
    if not is_model(source):
        return (source if isinstance(source, Tree) else Tree(source)), None
    source = last_step(source)
    groups = as_groups(source, None)
    if not hasattr(source, "tree_"):
        raise TypeError(
            f"This {type(source).__name__} has no tree_ to draw. hiercluster's "
            "AgglomerativeClustering and DivisiveClustering have one."
        )
    tree = source.tree_
    if tree.n_leaves < len(groups.codes):  # Fitted on a Dask array, its leaves are its clusters.
        groups = groups._replace(codes=np.arange(tree.n_leaves))
    return tree, groups


def top_of(tree: Tree, n_tips: int) -> Layout:
    """The layout of the tree's highest merges, down to at most so many tips."""
    folded = np.zeros(tree.n_leaves - 1, np.bool_)
    folded[tree._order[: max(tree.n_leaves - n_tips, 0)]] = True
    return layout_of(tree._merges, folded)


def draw_branches(
    ax: "Axes", tree: Tree, layout: Layout, groups: Groups | None, root_side: str, width: float
) -> None:
    """Draw the links, and set the limits of the heights. A stem has its subtree's colour."""
    from matplotlib.collections import LineCollection

    low, high = height_range(tree._merges.heights)
    heights = layout.heights.clip(low, high)
    if low < 0:  # Stems hang from their merges down to a floor beneath them all.
        low -= 0.05 * (high - low)
        heights[:, ::3][np.isin(layout.children, layout.tips)] = low
    is_upright = root_side in ("top", "bottom")
    corners = np.stack([layout.positions, heights][:: 1 if is_upright else -1], axis=-1)
    segments: Any = np.concatenate([corners[:, :2], corners[:, 2:], corners[:, 1:3]])
    nodes: NDArray[np.intp] = np.concatenate([*layout.children.T, tree.n_leaves + layout.rows])
    colors = np.tile(INK, (len(nodes), 1))
    if groups is not None:
        codes, uniform = tree._merges.shared_labels(groups.codes)
        colors[uniform[nodes]] = groups.colors[codes[nodes[uniform[nodes]]]]
    ax.add_collection(LineCollection(segments, colors=colors, linewidths=width, capstyle="round"))
    limits = (low, high) if root_side in ("top", "right") else (high, low)
    (ax.set_ylim if is_upright else ax.set_xlim)(limits)
