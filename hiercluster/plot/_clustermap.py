"""A heat map with its rows and columns in the order of their trees."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hiercluster._scaling import fit_scaling
from hiercluster._validation import (
    NamedRows,
    as_floats,
    as_real_array,
    is_reordered,
    names_of,
    require_table,
)
from hiercluster.hierarchy import linkage
from hiercluster.hierarchy._drawing import pyplot
from hiercluster.plot import _style
from hiercluster.plot._annotations import Bar, Bars
from hiercluster.plot._branches import as_tree, draw_branches, top_of
from hiercluster.plot._groups import Groups
from hiercluster.tree import Tree

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_CELLS = 2000  # Along one side of the image. More rows than this are averaged in runs.
_MOST_TIPS = 400
# Sizes in inches.
_TREE, _BAR, _CELL, _LETTER, _LEGEND = 1.2, 0.18, 0.16, 0.07, 1.5
_SHORTEST_SIDE, _LONGEST_SIDE, _UNNAMED_SIDE = 3.5, 12.0, 6.5


class ClusterMap(NamedTuple):
    """What `clustermap` drew.

    Attributes
    ----------
    figure : matplotlib.figure.Figure
    ax : matplotlib.axes.Axes
        The heat map's axes.
    row_tree, column_tree : Tree or None
        None where a side was not clustered.
    row_order, column_order : ndarray
        The table's rows from top to bottom, and its columns from left to right.
    """

    figure: "Figure"
    ax: "Axes"
    row_tree: Tree | None
    column_tree: Tree | None
    row_order: NDArray[np.intp]
    column_order: NDArray[np.intp]


class _Side(NamedTuple):
    """The rows, or the columns."""

    tree: Tree | None
    groups: Groups | None
    order: NDArray[np.intp]
    names: list[str]  # In that order. It is empty if there are too many to write.
    inches: float


def clustermap(
    X: Any,
    *,
    method: str = "average",
    metric: Any = "euclidean",
    z_score: bool = False,
    row_tree: Any = True,
    column_tree: Any = True,
    row_annotations: Any = None,
    column_annotations: Any = None,
    cmap: Any = None,
    vmin: float | None = None,
    vmax: float | None = None,
    figsize: tuple[float, float] | None = None,
) -> ClusterMap:
    """Draw a table as a heat map in a new figure, with similar rows and columns side by side.

    Parameters
    ----------
    X : array_like or DataFrame of shape (n, d)
        The table. Gaps need ``metric="nan_euclidean"`` or ``"nan_correlation"``, and show grey.
    method, metric
        As in `linkage`, for both trees.
    z_score : bool
        Give each row a mean of 0 and a standard deviation of 1, before clustering and drawing.
    row_tree, column_tree : bool, fitted model, Tree or linkage matrix
        True builds the tree, and False keeps the table's order. A model's clusters are coloured.
    row_annotations, column_annotations : dict, DataFrame or array_like, optional
        A coloured bar for each entry. Floats get a ramp; text and cluster labels, a colour each.
        A pandas index is matched to the table's names.
    cmap : str or Colormap, optional
        By default a diverging map centred on 0 if the values have both signs, or else viridis.
    vmin, vmax : float, optional
        The values at the ends of the colour map.
    figsize : (float, float), optional
        In inches. By default it suits the table and its names.

    Returns
    -------
    ClusterMap
    """
    plt = pyplot()
    if not isinstance(z_score, (bool, np.bool_)):  # In seaborn, 0 means rows and 1 columns.
        raise TypeError(f"z_score must be True (for rows) or False, not {z_score!r}.")
    cells, names = as_floats(as_real_array(X), keep_float32=True), names_of(X)
    require_table(cells.shape)
    require_table(cells.shape[::-1], "X.T")
    if z_score:
        cells = fit_scaling("standard", cells.T).apply(cells.T).T
    rows = _arrange(NamedRows(cells, *names), row_tree, method, metric, "row_tree")
    columns = _arrange(NamedRows(cells.T, *names[::-1]), column_tree, method, metric, "column_tree")
    bars = Bars(max(len(side.groups.values) if side.groups else 0 for side in (rows, columns)))
    row_bars = bars.read(row_annotations, len(rows.order), names.rows, "row_annotations")
    column_bars = bars.read(
        column_annotations, len(columns.order), names.columns, "column_annotations"
    )

    widths = [_TREE, _BAR * len(row_bars), columns.inches]
    heights = [_TREE, _BAR * len(column_bars), rows.inches]
    entries = _legend_entries(row_bars + column_bars)
    figsize = figsize or (
        sum(widths) + _margin(rows.names) + _LEGEND * bool(entries),
        sum(heights) + _margin(columns.names + [bar.title for bar in row_bars]),
    )
    figure = plt.figure(figsize=figsize, layout="constrained")
    figure.get_layout_engine().set(w_pad=0.02, h_pad=0.02, wspace=0, hspace=0)
    grid = figure.add_gridspec(
        3, 3, width_ratios=np.maximum(widths, 0.01), height_ratios=np.maximum(heights, 0.01)
    )

    ax = figure.add_subplot(grid[2, 2])
    image = _draw_cells(ax, cells, rows, columns, cmap, vmin, vmax)
    corner = figure.add_subplot(grid[0, 0])
    corner.set_axis_off()
    scale = figure.colorbar(image, cax=corner.inset_axes((0.1, 0.08, 0.12, 0.84)))
    scale.ax.tick_params(labelsize="x-small")
    scale.set_label("Row z-score" * bool(z_score), size="small")
    for side, side_bars, is_rows in ((rows, row_bars, True), (columns, column_bars, False)):
        shared = {"sharey" if is_rows else "sharex": ax}
        tree_cell, bar_cell = (grid[2, 0], grid[2, 1]) if is_rows else (grid[0, 2], grid[1, 2])
        if side.tree is not None:
            _draw_tree(figure.add_subplot(tree_cell, **shared), side.tree, side.groups, is_rows)
        if side_bars:
            _draw_bars(figure.add_subplot(bar_cell, **shared), side_bars, side.order, is_rows)
    _name_cells(ax, rows, columns)
    if entries:
        legend = _style.add_legend(figure, entries, loc="outside right upper")
        for text, (handle, _) in zip(legend.get_texts(), entries, strict=True):
            text.set_fontweight("normal" if handle.get_visible() else "bold")
    return ClusterMap(figure, ax, rows.tree, columns.tree, rows.order, columns.order)


def _arrange(table: NamedRows, given: Any, method: str, metric: Any, parameter: str) -> _Side:
    n = table.shape[0]
    tree, groups, labels = None, None, table.index
    if given is True and n > 1:
        tree = Tree(linkage(table, method, metric), labels)
    elif not (given is None or isinstance(given, bool)):
        tree, groups = as_tree(given)
        if tree.n_leaves != n:
            raise ValueError(f"{parameter} has {tree.n_leaves:,} leaves, and X needs {n:,}.")
        if labels is not None and is_reordered(labels, tree.labels or ()):
            raise ValueError(
                f"{parameter} was built on the same names in another order. Put X in that order."
            )
        labels = tree.labels if labels is None else labels
    order = np.arange(n, dtype=np.intp) if tree is None else tree._merges.leaves()
    if n * _style.SMALLEST_LINE / 72 > _LONGEST_SIDE or (labels is None and n > 50):
        return _Side(tree, groups, order, [], _UNNAMED_SIDE)
    names = [_style.shortened(i if labels is None else labels[i]) for i in order.tolist()]
    return _Side(tree, groups, order, names, min(max(_CELL * n, _SHORTEST_SIDE), _LONGEST_SIDE))


def _margin(names: list[str]) -> float:
    return 0.3 + _LETTER * max(map(len, names), default=0)


def _legend_entries(bars: list[Bar]) -> list[_style.Entry]:
    entries = []
    for bar in bars:
        heading = _style.swatch("none")
        heading.set_visible(False)
        entries += [(heading, bar.title), *bar.entries]
    return entries


def _in_order(cells: NDArray[Any], order: NDArray[np.intp]) -> NDArray[Any]:
    """The rows in this order. If they outnumber the pixels, the means of runs of them."""
    if len(order) <= _MOST_CELLS:
        return cells[order]
    edges = np.linspace(0, len(order), _MOST_CELLS + 1).round().astype(int)
    means = np.full((_MOST_CELLS, cells.shape[1]), np.nan)
    for mean, run in zip(means, np.split(order, edges[1:-1]), strict=True):
        counts = (~np.isnan(part := cells[run])).sum(axis=0)
        np.divide(np.nansum(part, axis=0, dtype=float), counts, out=mean, where=counts > 0)
    return means


def _draw_cells(
    ax: "Axes",
    cells: NDArray[Any],
    rows: _Side,
    columns: _Side,
    cmap: Any,
    vmin: float | None,
    vmax: float | None,
) -> Any:
    picture = _in_order(_in_order(cells, rows.order).T, columns.order).T
    finite = picture[np.isfinite(picture)]
    if cmap is None and finite.min(initial=0) < 0 < finite.max(initial=0):
        cmap, reach = "RdBu_r", np.abs(finite).max()
        vmin, vmax = -reach if vmin is None else vmin, reach if vmax is None else vmax
    ax.set_facecolor(_style.UNASSIGNED)  # It shows through the gaps.
    return _show(ax, picture, cells.shape, cmap=cmap or "viridis", vmin=vmin, vmax=vmax)


def _show(ax: "Axes", picture: NDArray[Any], shape: tuple[int, ...], **style: Any) -> Any:
    """Stretch a picture over a grid of this shape, whose cell i is centred on i."""
    ax.spines[:].set_visible(False)
    extent = -0.5, shape[1] - 0.5, shape[0] - 0.5, -0.5
    return ax.imshow(
        picture, aspect="auto", interpolation="nearest", origin="upper", extent=extent, **style
    )


def _name_cells(ax: "Axes", rows: _Side, columns: _Side) -> None:
    ax.yaxis.tick_right()
    for axis, side, noun in ((ax.yaxis, rows, "rows"), (ax.xaxis, columns, "columns")):
        n = len(side.order)
        if side.names:
            room = min(_style.points_along(axis), 72 * side.inches) / n
            _style.name_ticks(axis, np.arange(n), side.names, room)
        else:
            axis.set_ticks([])
            axis.set_label_text(f"{n:,} {noun}")
    ax.yaxis.set_label_position("right")


def _draw_tree(ax: "Axes", tree: Tree, groups: Groups | None, is_rows: bool) -> None:
    layout = top_of(tree, _MOST_TIPS)
    sizes = tree._merges.sizes[layout.tips]
    centres = sizes.cumsum() - (sizes + 1) / 2
    layout = layout._replace(positions=np.interp(layout.positions, np.arange(len(sizes)), centres))
    width = 1.0 if len(sizes) <= 100 else 0.6
    draw_branches(ax, tree, layout, groups, "left" if is_rows else "top", width)
    ax.set_axis_off()


def _draw_bars(ax: "Axes", bars: list[Bar], order: NDArray[np.intp], is_rows: bool) -> None:
    shown = order[np.linspace(0, len(order) - 1, min(len(order), _MOST_CELLS)).round().astype(int)]
    picture = np.stack([bar.colors[shown] for bar in bars], axis=int(is_rows))
    _show(ax, picture, (len(order), len(bars))[:: 1 if is_rows else -1])
    ax.yaxis.tick_right()
    titled, hidden = (ax.xaxis, ax.yaxis) if is_rows else (ax.yaxis, ax.xaxis)
    hidden.set_visible(False)
    _style.name_ticks(titled, np.arange(len(bars)), [bar.title for bar in bars], 11)
