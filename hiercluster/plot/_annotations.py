"""The coloured bars beside a clustered heat map."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from hiercluster._validation import is_null, names_of
from hiercluster.plot._groups import as_groups, is_model
from hiercluster.plot._style import Colors, Entry, shortened, swatch

_MOST_NUMBERED_CLASSES = 32  # An integer column with more values than this is a quantity.
_RAMPS = "Purples", "Greens", "Oranges", "Greys"


class Bar(NamedTuple):
    title: str
    colors: Colors
    entries: list[Entry]


class Bars:
    """Makes bars in turn, so that no two categories with names share a colour."""

    def __init__(self, n_colors_taken: int) -> None:
        self._next_color = n_colors_taken
        self._n_ramps = 0

    def read(self, annotations: Any, n: int, names: Any, parameter: str) -> list[Bar]:
        return [
            self._bar(shortened(title), _aligned(values, n, names, f"{parameter}[{title!r}]"))
            for title, values in _columns(annotations)
        ]

    def _bar(self, title: str, values: Any) -> Bar:
        kind = values.dtype.kind
        if kind == "f" or (kind in "iu" and len(np.unique(values)) > _MOST_NUMBERED_CLASSES):
            return self._ramp(title, values.astype(np.float64))
        groups = as_groups(values, None)
        if kind in "iu":
            self._next_color = max(self._next_color, len(groups.values))
        else:
            is_gap = groups.values.astype(str) == "missing"
            groups = groups._replace(
                numbers=np.where(is_gap, -1, groups.numbers + self._next_color)
            )
            self._next_color += len(groups.values)
        return Bar(title, groups.colors[groups.codes], groups.entries())

    def _ramp(self, title: str, values: Any) -> Bar:
        from matplotlib import colormaps

        ramp = colormaps[_RAMPS[self._n_ramps % len(_RAMPS)]].with_extremes(bad="white")
        self._n_ramps += 1
        known = values[np.isfinite(values)]
        low, high = (known.min(), known.max()) if len(known) else (np.nan, np.nan)

        def colors_at(points: Any) -> Any:
            return ramp(0.15 + 0.85 * (points - low) / (high - low or 1))[:, :3]

        marks = np.unique(np.linspace(low, high, 3))
        entries = [(swatch(c), f"{v:.3g}") for c, v in zip(colors_at(marks), marks, strict=True)]
        return Bar(title, colors_at(values), entries)


def _columns(annotations: Any) -> list[tuple[Any, Any]]:
    if annotations is None:
        return []
    if isinstance(annotations, Mapping):
        return list(annotations.items())
    if hasattr(annotations, "columns"):
        return [(title, annotations[title]) for title in annotations.columns]
    return [(getattr(annotations, "name", None) or "", annotations)]


def _aligned(values: Any, n: int, names: Any, place: str) -> Any:
    """A pandas Series is matched to the table by name, if both have names; else by position."""
    if is_model(values):
        groups = as_groups(values, n, place)
        return groups.values[groups.codes]
    if names is not None and hasattr(values, "reindex"):
        own = names_of(values.to_frame()).rows
        if own is not None and list(own) != list(names):
            absent = [name for name in names if name not in own]
            if absent or not own.is_unique:
                fault = f"has no value for {absent[0]!r}" if absent else "has repeated names"
                raise ValueError(f"{place} {fault}. To match by position, pass a list or an array.")
            values = values.reindex(names)
    array = np.asarray(values)
    if array.shape != (n,):
        raise ValueError(f"{place} needs {n:,} values, but has shape {array.shape}.")
    if array.dtype.kind == "O":
        return np.array(["missing" if _is_gap(value) else str(value) for value in array])
    return array


def _is_gap(value: Any) -> bool:
    return is_null(value) or bool(value != value)
