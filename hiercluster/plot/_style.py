"""What the plots share: colours, axes, legends, and text that stays text."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from hiercluster.hierarchy._drawing import pyplot

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.legend import Legend

Colors = NDArray[np.float64]  # A row of red, green and blue for each thing.
Entry = tuple["Artist", str]  # Of a legend.

PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}
INK = 0.3, 0.3, 0.3  # For what belongs to no one cluster.
UNASSIGNED = 0.75, 0.75, 0.75
MOST_ENTRIES = 16
SMALLEST_LINE = 7.0  # Points that a legible line of text takes.
_LONGEST_NAME = 50
# Of Matplotlib's "tab20": the strong colours, then the pale ones, without the greys.
_PALETTE = [0, 2, 4, 6, 8, 10, 12, 16, 18, 1, 3, 5, 7, 9, 11, 13, 17, 19]
_GOLDEN = 0.618033988749895


def colors_of(labels: NDArray[Any]) -> Colors:
    """The colour of each whole-number label. Negative labels mean no cluster."""
    from matplotlib import colormaps
    from matplotlib.colors import hsv_to_rgb

    shades = labels * _GOLDEN % 1, 0.55 + 0.15 * (labels % 3), 0.7 + 0.2 * (labels % 2)
    colors: Colors = hsv_to_rgb(np.stack(shades, axis=-1))
    listed = (labels >= 0) & (labels < len(_PALETTE))
    colors[listed] = colormaps["tab20"](_PALETTE)[labels[listed], :3]
    colors[labels < 0] = UNASSIGNED
    return colors


def needs_figure(ax: "Axes | None") -> bool:
    """Whether a plot given this `ax` will make and size a figure of its own."""
    if ax is not None:
        return False
    plt = pyplot()
    return not plt.get_fignums() or (bool(plt.gcf().axes) and plt.gca().has_data())


def axes_for(ax: "Axes | None", size: tuple[float, float] = (7.0, 4.5)) -> "Axes":
    """`ax`; or the current axes, if nothing is drawn there yet; or those of a new figure."""
    if needs_figure(ax):
        pyplot().figure(figsize=size, layout="constrained")
    chosen: Axes = pyplot().gca() if ax is None else ax
    chosen.spines[["top", "right"]].set_visible(False)
    return chosen


def points_along(axis: "Axis") -> float:
    """The length of an axis, in the unit of font sizes."""
    ax = axis.axes
    pixels = ax.bbox.width if axis is ax.xaxis else ax.bbox.height
    return float(72 * pixels / ax.figure.dpi)


def shortened(name: object) -> str:
    """One line of bounded length. The middle goes, since names often differ only at an end."""
    text = " ".join(str(name).splitlines())
    kept = _LONGEST_NAME // 2
    return text if len(text) <= _LONGEST_NAME else f"{text[:kept]}…{text[1 - kept :]}"


def name_ticks(axis: "Axis", positions: Any, names: Sequence[str], room: float) -> None:
    """Write names that have `room` points each, upright on an x-axis unless they fit level."""
    size = min(max(0.8 * room, 4.0), 10.0)
    is_turned = axis is axis.axes.xaxis and 0.7 * size * max(map(len, names)) > room
    axis.set_ticks(positions, names, size=size, rotation=90 * is_turned, **PLAIN)
    axis.set_tick_params(length=0)


def swatch(color: Any) -> "Artist":
    from matplotlib.patches import Patch

    return Patch(facecolor=color)


def add_cluster_legend(ax: "Axes", entries: Sequence[Entry], *, on_left: bool = False) -> None:
    """Beside the axes if the figure will make room, and otherwise inside them."""
    side, other = ("left", "right") if on_left else ("right", "left")
    place: dict[str, Any] = {"loc": f"upper {side}", "frameon": True, "edgecolor": "none"}
    if ax.figure.figure.get_layout_engine() is not None:
        place = {"loc": f"upper {other}", "bbox_to_anchor": (0 if on_left else 1, 1)}
    add_legend(ax, entries, title="Cluster (size)", title_fontsize="small", **place)


def add_legend(owner: Any, entries: Sequence[Entry], **style: Any) -> "Legend":
    # Matplotlib would skip an entry that starts with an underscore, so the text comes afterwards.
    handles = [handle for handle, _ in entries]
    style = {"frameon": False, "fontsize": "small"} | style
    legend: Legend = owner.legend(handles, [" "] * len(entries), **style)
    for text, (_, words) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=words, **PLAIN)
    return legend
