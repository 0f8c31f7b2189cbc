"""The clusters that a plot is asked to show, from labels or from a fitted model."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hiercluster._scaling import fit_scaling
from hiercluster._validation import as_floats, as_real_array, as_sparse_rows, is_sparse
from hiercluster.estimators._base import first_steps, last_step
from hiercluster.plot._style import MOST_ENTRIES, Colors, Entry, colors_of, shortened, swatch


class Groups(NamedTuple):
    values: NDArray[Any]  # The distinct labels, in order.
    codes: NDArray[np.intp]  # Each row's place among them.
    sizes: NDArray[np.intp]
    numbers: NDArray[Any]  # What picks each group's colour. It is negative for no cluster.

    @property
    def colors(self) -> Colors:
        return colors_of(self.numbers)

    def name(self, group: int) -> str:
        value = self.values[group]
        return "none" if self.numbers[group] < 0 and value == -1 else shortened(value)

    def entries(self) -> list[Entry]:
        """For a legend: the groups and their sizes, or the largest if there are many."""
        shown = np.sort(np.argsort(-self.sizes, kind="stable")[:MOST_ENTRIES])
        entries = [
            (swatch(color), f"{self.name(group)} ({self.sizes[group]:,})")
            for group, color in zip(shown, colors_of(self.numbers[shown]), strict=True)
        ]
        hidden = len(self.values) - len(shown)
        return entries + [(swatch("none"), f"and {hidden:,} more")] * (hidden > 0)


def is_model(thing: object) -> bool:
    return hasattr(type(thing), "fit")


def as_groups(labels: Any, n: int | None, name: str = "labels") -> Groups:
    """`labels` may be a fitted model. Whole numbers keep their colours; others go by rank."""
    if is_model(labels):
        labels = last_step(labels)
        if not hasattr(labels, "labels_"):
            raise ValueError(f"This {type(labels).__name__} has no labels_. Call fit first.")
        labels = labels.labels_
    array = np.asarray(labels)
    if array.ndim != 1 or len(array) == 0 or n not in (None, len(array)):
        rows = "" if n is None else f" of the {n:,} rows"
        raise ValueError(f"{name} needs one value for each{rows}, but has shape {array.shape}.")
    if array.dtype.kind == "f" and (np.abs(array) < 2**53).all() and (array % 1 == 0).all():
        array = array.astype(np.int64)
    elif array.dtype.kind == "O":
        array = array.astype(str)
    values, codes, sizes = np.unique(array, return_inverse=True, return_counts=True)
    numbers = values if values.dtype.kind in "iu" else np.arange(len(values))
    return Groups(values, codes, sizes, numbers.astype(np.int64))


def through_pipeline(X: Any, labels: Any) -> tuple[Any, Any]:
    """If `labels` is a fitted `Pipeline`, what its last step is given, and that step."""
    transformers = first_steps(labels)
    return X if transformers is None else transformers.transform(X), last_step(labels)


def as_model_sees(X: Any, labels: Any) -> Any:
    """`X` under the model's scaling, if `labels` is a model that has one."""
    scale = getattr(labels, "scale", None) if is_model(labels) else None
    if scale is None:
        return X
    rows = as_sparse_rows(X, "X") if is_sparse(X) else as_floats(as_real_array(X))
    return fit_scaling(scale, rows).apply(rows)
