"""Pictures of how good a clustering is."""

from typing import TYPE_CHECKING, Any

import numpy as np

from hiercluster import _silhouette
from hiercluster._validation import require_choice
from hiercluster.estimators._observations import takes_whole_table
from hiercluster.plot import _style
from hiercluster.plot._groups import as_groups, as_model_sees, is_model, through_pipeline

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MEASURES = {
    "inertia": "Inertia",
    "distortion": "Distortion",
    "silhouette": "Mean silhouette",
    "height_gap": "Gap between merge heights",
}
# Rings of different sizes, so that all show when the rules agree.
_RINGS = {"elbow": ("o", 13, "C3"), "silhouette": ("s", 19, "C2"), "gap": ("D", 22, "C1")}
_MOST_MARKERS = 60
_MOST_STEPS = 400  # In the outline of one cluster's silhouettes.


def elbow(choice: Any, *, measure: str = "inertia", ax: "Axes | None" = None) -> "Axes":
    """Draw a measure against the number of clusters, and ring the k that each rule picks.

    Parameters
    ----------
    choice
        The result of `hiercluster.choose_k`.
    measure : {"inertia", "distortion", "silhouette", "height_gap"}
        What to draw.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default the current axes if they are empty, and otherwise a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    require_choice(measure, _MEASURES, "measure")
    if not hasattr(choice, "picks"):
        raise TypeError(f"elbow takes the result of choose_k, not a {type(choice).__name__}.")
    if getattr(choice, measure) is None:
        raise ValueError(f"This result of choose_k has no {measure}. Choose another measure.")
    order = np.argsort(choice.k)
    k, values = np.asarray(choice.k)[order], np.asarray(getattr(choice, measure), float)[order]

    ax = _style.axes_for(ax)
    ax.plot(k, values, marker="o" if len(k) <= _MOST_MARKERS else None, markersize=4)
    entries: list[_style.Entry] = []
    for rule, (marker, size, color) in _RINGS.items():
        if (pick := choice.picks.get(rule)) is not None:
            at = k == pick
            (ring,) = ax.plot(k[at], values[at], marker, color=color, ms=size, mfc="none", mew=1.5)
            entries.append((ring, f"{rule} rule: k = {pick}"))
    ax.set(xlabel="Number of clusters, k", ylabel=_MEASURES[measure])
    ax.margins(0.07)
    ax.locator_params(axis="x", integer=True, nbins=12)
    if entries:
        _style.add_legend(ax, entries, loc="best", markerscale=0.5, labelspacing=0.9)
    return ax


def silhouette(
    X: Any,
    labels: Any,
    *,
    metric: Any = None,
    sample_size: int | None = 50_000,
    ax: "Axes | None" = None,
    **kwds: Any,
) -> "Axes":
    """Draw every point's silhouette, sorted within its cluster, and their mean.

    Parameters
    ----------
    X : array_like, DataFrame or sparse matrix of shape (n, d)
        Observations or, with ``metric="precomputed"``, distances.
    labels : array_like of shape (n,), or fitted model
        Each row's cluster. A model brings its `scale`, `metric` and `metric_params` too.
    metric : str or callable, optional
        As in `hiercluster.silhouette`. By default the model's, or euclidean.
    sample_size : int or None
        The work grows as n², so more rows than this are sampled, and the plot says so.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default the current axes if they are empty, and otherwise a new figure.
    **kwds
        The metric's parameters.

    Returns
    -------
    matplotlib.axes.Axes
    """
    X, labels = through_pipeline(X, labels)
    if metric is None:
        model = labels if is_model(labels) else None
        metric = getattr(model, "metric", "euclidean")
        kwds = (getattr(model, "metric_params", None) or {}) | kwds
    groups = as_groups(labels, None)
    X, codes, title = as_model_sees(X, labels), groups.codes, "Silhouette"
    if takes_whole_table(metric):
        X, metric, kwds = metric(X, **kwds), "precomputed", {}
    if sample_size is not None and sample_size < len(codes):
        title += f" (a sample of {sample_size:,} of the {len(codes):,} rows)"
        X, codes = _silhouette.sample_rows(X, codes, metric, sample_size, 0, kwds)
    values = _silhouette.silhouette_samples(X, codes, metric=metric, **kwds)

    from matplotlib.collections import PolyCollection

    present, sizes = np.unique(codes, return_counts=True)
    gap = len(codes) * min(0.02, 0.25 / len(sizes))
    tops = np.cumsum(sizes + gap) - sizes
    bands = np.split(values[np.lexsort((-values, codes))], sizes.cumsum()[:-1])
    outlines = [_outline(band, top) for band, top in zip(bands, tops, strict=True)]
    ax = _style.axes_for(ax, (7.0, 5.0))
    ax.add_collection(PolyCollection(outlines, facecolors=groups.colors[present], linewidths=0))
    mean = ax.axvline(values.mean(), color="black", linestyle="--", linewidth=1)
    span = tops[-1] + sizes[-1] + gap
    ax.set(xlim=(min(values.min(), 0) - 0.05, 1), ylim=(span, 0), xlabel=title, ylabel="Cluster")
    ax.spines["left"].set_visible(False)

    middles = tops + sizes / 2
    line = 11 * span / _style.points_along(ax.yaxis)
    named = _spread_out(middles, line)
    _style.name_ticks(ax.yaxis, middles[named], [groups.name(g) for g in present[named]], 11)
    _style.add_cluster_legend(ax, [*groups.entries(), (mean, f"mean {values.mean():.3f}")])
    return ax


def _outline(values: Any, top: float) -> Any:
    """A staircase with a step for each of these sorted values, or for an even choice of them."""
    n_steps = min(len(values), _MOST_STEPS)
    widths = values[np.linspace(0, len(values) - 1, n_steps).round().astype(int)]
    edges = np.linspace(top, top + len(values), n_steps + 1)
    return np.column_stack([np.pad(widths.repeat(2), 1), edges.repeat(2)])


def _spread_out(positions: Any, least: float) -> list[int]:
    """Which of these rising positions to keep, so that none is within `least` of the last."""
    kept = [0]
    for index, position in enumerate(positions):
        if position - positions[kept[-1]] >= least:
            kept.append(index)
    return kept
