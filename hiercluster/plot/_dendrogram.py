"""A dendrogram that shows a cut."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from hiercluster._parameters import as_count
from hiercluster._validation import require_choice
from hiercluster.estimators._base import last_step
from hiercluster.hierarchy._drawing import ORIENTATIONS
from hiercluster.plot import _style
from hiercluster.plot._branches import as_tree, draw_branches, top_of
from hiercluster.plot._groups import as_groups
from hiercluster.tree._tree import Tree, as_names

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LEAVES = 100
_TRUNCATED_LEAVES = 40
_INCHES_PER_LEAF = 0.15
_INCHES_PER_LETTER = 0.075


def dendrogram(
    tree: Any,
    *,
    n_clusters: int | None = None,
    height: float | None = None,
    clusters: ArrayLike | None = None,
    labels: Iterable[Any] | None = None,
    max_leaves: int | None = None,
    orientation: str = "top",
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw a tree, with its cut as a dashed line and each cluster in its label's colour.

    Parameters
    ----------
    tree : fitted model, Tree or linkage matrix
        A model is cut as it was fitted, and anything else at its largest gap.
    n_clusters, height : optional
        Cut here instead, as `Tree.cut` does.
    clusters : array_like of shape (n,), optional
        Colour by these labels instead, such as `Tree.cut_dynamic` returns, and draw no line.
    labels : sequence of length n, optional
        The observations' names. By default, the tree's.
    max_leaves : int, optional
        A larger tree is folded into this many subtrees, each marked with its size in brackets. By
        default a tree is folded only if its names would not fit.
    orientation : {"top", "bottom", "left", "right"}
        The side that the root is on. ``"left"`` suits long names.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default the current axes if they are empty, and otherwise a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    require_choice(orientation, ORIENTATIONS, "orientation")
    if sum(cut is not None for cut in (n_clusters, height, clusters)) > 1:
        raise ValueError("Give at most one of n_clusters, height and clusters.")
    threshold = getattr(last_step(tree), "distance_threshold", None)
    tree, groups = as_tree(tree)
    names = tree.labels if labels is None else as_names(labels, tree.n_leaves)
    if clusters is not None:
        groups, line = as_groups(clusters, tree.n_leaves, "clusters"), None
    elif height is not None:
        groups, line = as_groups(tree.cut(height=height), None), height
    elif n_clusters is not None or groups is None:
        count = tree.largest_gap() if n_clusters is None else n_clusters
        groups, line = as_groups(tree.cut(count), None), _height_for(tree, count)
    else:
        line = _height_for(tree, len(groups.values)) if threshold is None else threshold

    is_upright = orientation in ("top", "bottom")
    if max_leaves is None:
        max_leaves = _leaves_to_show(tree.n_leaves, len(groups.values), ax, is_upright)
    layout = top_of(tree, as_count(max_leaves, "max_leaves", least=2))
    tip_names = _tip_names(tree, layout.tips.tolist(), names)
    ax = _style.axes_for(ax, _figure_size(tip_names, is_upright))
    draw_branches(ax, tree, layout, groups, orientation, width=1.4)

    entries = groups.entries()
    if line is not None and np.isfinite(line):
        draw_line = ax.axhline if is_upright else ax.axvline
        mark = draw_line(line, color="black", linestyle="--", linewidth=1)
        entries.append((mark, f"cut at {line:.4g}"))
    _dress(ax, tip_names, orientation, is_folded=len(tip_names) < tree.n_leaves)
    _style.add_cluster_legend(ax, entries, on_left=orientation == "left")
    return ax


def _height_for(tree: Tree, n_clusters: int) -> float | None:
    """Halfway between the last merge that is kept and the first that is undone."""
    if n_clusters == 1:
        return None
    heights, n_kept = tree.heights, tree.n_leaves - n_clusters
    below = heights[n_kept - 1] if n_kept else min(heights[0], 0)
    return float(below / 2 + heights[n_kept] / 2)


def _leaves_to_show(n_leaves: int, n_clusters: int, ax: "Axes | None", is_upright: bool) -> int:
    most = _MOST_LEAVES
    if not _style.needs_figure(ax):
        ax = _style.axes_for(ax)
        length = _style.points_along(ax.xaxis if is_upright else ax.yaxis)
        most = max(int(length / _style.SMALLEST_LINE), 2)
    return n_leaves if n_leaves <= most else min(max(_TRUNCATED_LEAVES, 2 * n_clusters), most)


def _tip_names(tree: Tree, tips: list[int], names: list[Any] | None) -> list[str]:
    sizes = tree._merges.sizes
    return [
        f"({sizes[tip]:,})" if sizes[tip] > 1 else _style.shortened(names[tip] if names else tip)
        for tip in tips
    ]


def _figure_size(names: list[str], is_upright: bool) -> tuple[float, float]:
    leaves = min(_INCHES_PER_LEAF * len(names), 60)
    letters = _INCHES_PER_LETTER * max(map(len, names))
    if is_upright:
        return max(leaves, 5) + 2.2, 4 + letters
    return 6.5 + letters, max(leaves, 3.5) + 0.7


def _dress(ax: "Axes", names: list[str], orientation: str, is_folded: bool) -> None:
    is_upright = orientation in ("top", "bottom")
    leaf_axis: Any = ax.xaxis if is_upright else ax.yaxis
    if is_upright:
        ax.set(xlim=(-0.6, len(names) - 0.4), ylabel="Height")
    else:
        ax.set(ylim=(len(names) - 0.4, -0.6), xlabel="Height")
    ax.spines["bottom" if is_upright else "left"].set_visible(False)
    leaf_axis.set_ticks_position(ORIENTATIONS[orientation])
    leaf_axis.set_label_position(ORIENTATIONS[orientation])
    if is_folded:
        leaf_axis.set_label_text("Subtrees (observations in each)")
    room = _style.points_along(leaf_axis) / len(names)
    _style.name_ticks(leaf_axis, np.arange(len(names)), names, room)
