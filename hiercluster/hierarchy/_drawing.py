"""The Matplotlib side of SciPy's dendrogram."""

import bisect
import importlib
from types import ModuleType
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# For each side of the root, the side of the leaves.
ORIENTATIONS = {"top": "bottom", "bottom": "top", "left": "right", "right": "left"}
_LEAF_SPACING = 10
# A tick costs milliseconds. Past this many leaves, only some are labelled.
_MOST_LABELS = 10_000
_THINNED_LABELS = 200


def pyplot() -> ModuleType:
    try:
        return importlib.import_module("matplotlib.pyplot")
    except ImportError as error:
        raise ImportError("Plots need Matplotlib: pip install 'hiercluster[plot]'.") from error


def height_range(heights: NDArray[np.float64]) -> tuple[float, float]:
    """From 0, or the lowest height if that is negative, to just above the tallest finite one."""
    finite = heights[np.isfinite(heights)]
    low, high = finite.min(initial=0.0), finite.max(initial=0.0)
    return low, high + 0.05 * (high - low) if high > low else 1.0


class Canvas:
    """Axes with leaves along one side, and heights along the other."""

    def __init__(
        self, ax: "Axes | None", orientation: str, n_leaves: int, heights: NDArray[np.float64]
    ) -> None:
        self._is_current = ax is None
        self.ax: Any = pyplot().gca() if ax is None else ax
        self.orientation = orientation
        self.upright = orientation in ("top", "bottom")
        self.low, self.high = height_range(heights)
        across = 0, _LEAF_SPACING * n_leaves
        along = (self.low, self.high)[:: 1 if orientation in ("top", "right") else -1]
        x_limits, y_limits = self._xy(across, along)
        self.ax.set(xlim=x_limits, ylim=y_limits)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_current:
            pyplot().draw_if_interactive()

    def label(self, names: list[Any] | None, size: float | None, rotation: float | None) -> None:
        axis = self.ax.xaxis if self.upright else self.ax.yaxis
        if names is None:
            axis.set_ticks([], [])
            return
        n = len(names)
        if size is None:
            size = (12, 10, 8, 6, 5)[bisect.bisect_left((20, 30, 50, 85), n)]
        if rotation is None and self.upright:
            rotation = (0, 45, 90)[bisect.bisect_left((20, 40), n)]
        step = 1 if n <= _MOST_LABELS else n // _THINNED_LABELS
        axis.set_ticks(_LEAF_SPACING * np.arange(0, n, step) + _LEAF_SPACING // 2)
        axis.set_ticks_position(ORIENTATIONS[self.orientation])
        for line in axis.get_ticklines():
            line.set_visible(False)
        turned = {} if rotation is None else {"rotation": rotation}
        axis.set_ticklabels(names[::step], size=size, **turned)

    def draw_links(
        self, positions: NDArray[Any], heights: NDArray[Any], colors: NDArray[Any], on_top: str
    ) -> None:
        """Add one collection per colour, which is what callers look for in `ax.collections`."""
        from matplotlib.collections import LineCollection

        corners: Any = np.stack(self._xy(positions, heights), axis=-1)
        links_of: dict[Any, list[int]] = {}
        for link, color in enumerate(colors):
            links_of.setdefault(color, []).append(link)
        for color in sorted(links_of, key=lambda color: color == on_top):
            self.ax.add_collection(LineCollection(corners[links_of[color]], colors=[color]))

    def draw_marks(self, positions: NDArray[Any], heights: NDArray[Any]) -> None:
        from matplotlib.collections import EllipseCollection

        marks = EllipseCollection(
            *self._xy(1.0, (self.high - self.low) / 100),
            0.0,
            units="xy",
            offsets=np.column_stack(self._xy(positions, heights)),
            offset_transform=self.ax.transData,
            facecolors="black",
            alpha=0.5,
        )
        self.ax.add_artist(marks)

    def _xy(self, position: Any, height: Any) -> tuple[Any, Any]:
        return (position, height) if self.upright else (height, position)
