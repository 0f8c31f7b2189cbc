"""SciPy's dendrogram: its options, and the dictionary that it returns."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hiercluster._parameters import as_number
from hiercluster._validation import require_choice
from hiercluster.hierarchy import _drawing
from hiercluster.hierarchy._layout import Layout, layout_of
from hiercluster.hierarchy._merges import Merges, as_merges

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DEFAULT_PALETTE = [f"C{number}" for number in range(1, 10)]
_palette = _DEFAULT_PALETTE


def set_link_color_palette(palette: Sequence[str] | None) -> None:
    """Set the colours that `dendrogram` gives to clusters in turn, for the whole process.

    Parameters
    ----------
    palette : list of str or None
        Matplotlib colours. None restores the default, ``"C1"`` to ``"C9"``.
    """
    global _palette
    if palette is None:
        palette = _DEFAULT_PALETTE
    if not isinstance(palette, (list, tuple)) or not all(isinstance(c, str) for c in palette):
        raise TypeError(f"palette must be a list or tuple of colour strings, not {palette!r}.")
    if not palette:
        raise ValueError("palette must hold at least one colour.")
    _palette = list(palette)


def dendrogram(
    Z: ArrayLike,
    p: int = 30,
    truncate_mode: str | None = None,
    color_threshold: float | str | None = None,
    get_leaves: bool = True,
    orientation: str = "top",
    labels: Any = None,
    count_sort: bool | str = False,
    distance_sort: bool | str = False,
    show_leaf_counts: bool = True,
    no_plot: bool = False,
    no_labels: bool = False,
    leaf_font_size: float | None = None,
    leaf_rotation: float | None = None,
    leaf_label_func: Callable[[int], Any] | None = None,
    show_contracted: bool = False,
    link_color_func: Callable[[int], str] | None = None,
    ax: "Axes | None" = None,
    above_threshold_color: str = "C0",
) -> dict[str, Any]:
    """Lay out a tree and draw it, as SciPy does. See also `hiercluster.plot.dendrogram`.

    Parameters
    ----------
    Z : array_like of shape (n - 1, 4)
        A linkage matrix.
    p : int
        How much `truncate_mode` keeps. 0 keeps everything.
    truncate_mode : {None, "lastp", "level"}
        ``"lastp"`` folds the tree into its last `p` clusters. ``"level"`` folds whatever lies more
        than `p` merges beneath the root.
    color_threshold : float, optional
        Each subtree below this height gets its own colour. By default, 70% of the tallest merge.
    get_leaves : bool
        If false, the result's ``"leaves"`` is None.
    orientation : {"top", "bottom", "left", "right"}
        The side that the root is on.
    labels : sequence of length n, optional
        The observations' names, by position.
    count_sort, distance_sort : {False, True, "ascending", "descending"}
        Order each merge's children by their sizes, or else by their heights. True is ascending.
    show_leaf_counts : bool
        Label a folded subtree with its size, in brackets.
    no_plot : bool
        Only compute the layout. Matplotlib is then not needed.
    no_labels : bool
        Draw no labels.
    leaf_font_size, leaf_rotation : float, optional
        In points and degrees. By default they depend on the number of leaves.
    leaf_label_func : callable, optional
        Takes the id of a leaf or folded subtree, and returns its label.
    show_contracted : bool
        Mark the heights of the merges inside folded subtrees.
    link_color_func : callable, optional
        Takes a merge's id, and returns its colour as a string.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, the current axes.
    above_threshold_color : str
        The colour of links at or above `color_threshold`.

    Returns
    -------
    dict
        For each link, the positions (``"icoord"``) and heights (``"dcoord"``) of its four corners,
        and its colour (``"color_list"``). For each leaf, from left to right, its label (``"ivl"``),
        id (``"leaves"``) and colour (``"leaves_color_list"``). Leaf i is at position 5 + 10·i.
    """
    require_choice(orientation, _drawing.ORIENTATIONS, "orientation")
    if labels is not None:
        if isinstance(labels, (dict, set)):
            raise TypeError(f"labels must be a sequence of names, not a {type(labels).__name__}.")
        labels = list(labels)
        if len(shape := np.shape(Z)) == 2 and len(labels) != shape[0] + 1:
            raise ValueError(
                f"Dimensions of Z and labels must be consistent. Z has {shape[0] + 1} "
                f"observations, and labels has {len(labels)}."
            )
    merges = as_merges(Z)
    layout = layout_of(
        merges, _folded(merges, truncate_mode, p), _swapped(merges, count_sort, distance_sort)
    )
    tips = layout.tips.tolist()
    if leaf_label_func:
        names = [leaf_label_func(tip) for tip in tips]
    else:
        names = _tip_names(merges, tips, labels, show_leaf_counts)
    if link_color_func is not None:
        colors = _chosen_colors(link_color_func, merges.n + layout.rows)
    else:
        colors = _threshold_colors(merges, layout, color_threshold, above_threshold_color)

    positions = 10 * layout.positions + 5
    if not no_plot:
        with _drawing.Canvas(ax, orientation, len(tips), merges.heights) as canvas:
            canvas.label(None if no_labels else names, leaf_font_size, leaf_rotation)
            canvas.draw_links(positions, layout.heights, colors, on_top=above_threshold_color)
            if show_contracted:
                canvas.draw_marks(*_hidden_merges(merges, layout))
    return {
        "icoord": positions.tolist(),
        "dcoord": layout.heights.tolist(),
        "ivl": names,
        "leaves": tips if get_leaves else None,
        "color_list": colors.tolist(),
        "leaves_color_list": _tip_colors(layout, colors).tolist(),
    }


def _folded(merges: Merges, mode: str | None, p: object) -> NDArray[np.bool_]:
    kept = as_number(p, "p")
    if mode is not None:
        require_choice(mode, ("lastp", "level", "mtica", "none"), "truncate_mode")
    folded = np.zeros(merges.n - 1, np.bool_)
    if mode == "lastp" and abs(kept) >= 1 and kept < merges.n:
        folded[: merges.n - int(max(kept, 1))] = True
    elif mode in ("level", "mtica") and kept >= 1:
        folded[1:] = merges.depths()[1:] > kept  # SciPy never folds the first merge.
    return folded


def _swapped(merges: Merges, by_count: object, by_height: object) -> NDArray[np.bool_] | None:
    # As in SciPy, values that are not a direction, such as "descendent", are ignored.
    if _is_direction(by_count):
        direction, keys = by_count, merges.sizes
    elif _is_direction(by_height):
        direction, keys = by_height, np.concatenate([np.zeros(merges.n), merges.heights])
    else:
        return None
    left, right = keys[merges.children].T
    swapped: NDArray[np.bool_] = (left > right) != (direction == "descending")
    return swapped


def _is_direction(value: object) -> bool:
    return value is True or value in ("ascending", "descending")


def _tip_names(
    merges: Merges, tips: list[int], labels: list[Any] | None, show_counts: bool
) -> list[Any]:
    n, sizes = merges.n, merges.sizes
    name_of: Callable[[int], Any] = str if labels is None else labels.__getitem__
    return [name_of(tip) if tip < n else f"({sizes[tip]})" if show_counts else "" for tip in tips]


def _chosen_colors(color_of: Callable[[int], str], nodes: NDArray[np.intp]) -> NDArray[np.object_]:
    colors = np.empty(len(nodes), object)
    for link, node in enumerate(nodes.tolist()):
        colors[link] = color = color_of(node)
        if not isinstance(color, str):
            raise TypeError(f"link_color_func must return a colour string, not {color!r}.")
    return colors


def _threshold_colors(
    merges: Merges, layout: Layout, threshold: float | str | None, above_color: str
) -> NDArray[np.object_]:
    """From left to right, the palette moves on each time the links rise to the threshold."""
    if threshold is None or (isinstance(threshold, str) and threshold == "default"):
        threshold = 0.7 * merges.heights.max()
    limit = as_number(threshold, "color_threshold")
    choices = np.fromiter([*_palette, above_color], object)
    places = layout.first_tips[layout.children[:, 1]]  # Link i lies between tips i - 1 and i.
    below = np.zeros(len(layout.tips), np.bool_)
    below[places] = (layout.heights[:, 1] < limit) & (limit > 0)
    turns = np.cumsum(below[:-1] & ~below[1:]) % (len(choices) - 1)
    colors: NDArray[np.object_] = choices[np.where(below[places], turns[places - 1], -1)]
    return colors


def _tip_colors(layout: Layout, link_colors: NDArray[np.object_]) -> NDArray[np.object_]:
    places = layout.first_tips[layout.children]
    links, sides = np.nonzero(layout.tips[places] == layout.children)
    colors = np.empty(len(layout.tips), object)
    colors[places[links, sides]] = link_colors[links]
    return colors


def _hidden_merges(merges: Merges, layout: Layout) -> tuple[NDArray[Any], NDArray[Any]]:
    """The position and height of each merge beneath a tip."""
    hidden = layout.first_tips[merges.n :] < 0
    # A tip is the lowest node in sight above what it hides.
    places = np.where(hidden, np.inf, -layout.first_tips[merges.n :])
    return 5 - 10 * merges.min_above(places)[hidden], merges.heights[hidden]
