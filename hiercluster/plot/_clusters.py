"""Clusters as points in a plane."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from hiercluster._scaling import fit_scaling
from hiercluster._validation import (
    NamedRows,
    as_floats,
    as_real_array,
    as_sparse_rows,
    is_sparse,
    names_of,
    refuse_infinite,
    require_table,
)
from hiercluster.distance._gower import MixedTable, read_mixed
from hiercluster.plot import _style
from hiercluster.plot._groups import Groups, as_groups, as_model_sees, is_model, through_pipeline

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_POINTS = 50_000
_FEWEST_PER_CLUSTER = 20
_MOST_CATEGORIES = 32  # Of one column. Rarer ones barely move the leading components.
_RASTER_POINTS = 5000
_SEARCH_WIDTH = 64  # Directions in which to seek the two leading components.
_SEARCH_ROUNDS = 6


def clusters(X: Any, labels: Any, *, ax: "Axes | None" = None) -> "Axes":
    """Draw the rows as points, each in its cluster's colour.

    More than two columns are projected on their first two principal components, with gaps filled
    by their columns' means. Past 50,000 rows a sample is drawn, which keeps the small clusters.

    Parameters
    ----------
    X : array_like, DataFrame or sparse matrix of shape (n, d)
        Observations.
    labels : array_like of shape (n,), or fitted model
        Each row's cluster, or -1 for none. A model's `scale` is applied before projecting. If its
        metric is "gower", numbers run from 0 to 1 and each category becomes a column.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default the current axes if they are empty, and otherwise a new figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    X, labels = through_pipeline(X, labels)
    if is_model(labels) and getattr(labels, "metric", None) == "gower":
        X = _as_coordinates(X)
    table: Any = as_sparse_rows(X, "X") if is_sparse(X) else as_real_array(X)
    names = names_of(X)
    require_table(table.shape)
    n, d = table.shape
    groups = as_groups(labels, n)
    if not is_sparse(table):
        refuse_infinite(table, names)
    rng = np.random.default_rng(0)
    rows = _rows_to_draw(groups, rng)
    if d > 2:
        plane, shares = _principal_components(as_model_sees(table, labels)[rows], rng)
        titles = [f"Component {i} ({share:.0%} of variance)" for i, share in enumerate(shares, 1)]
    else:
        plane = as_floats(table[rows].toarray() if is_sparse(table) else table[rows])
        columns = [f"Column {i}" for i in range(d)] if names.columns is None else names.columns
        titles = [_style.shortened(column) for column in columns]

    ax = _style.axes_for(ax, (7.0, 5.0))
    codes = groups.codes[rows]
    if d == 1:
        plane = np.column_stack([plane, codes + rng.uniform(-0.3, 0.3, len(rows))])
        titles.append("Cluster")
        ax.set_yticks([])
    ax.scatter(
        plane[:, 0],
        plane[:, 1],
        s=np.clip(12_000 / len(rows), 2, 36),
        c=groups.colors[codes],
        linewidths=0,
        rasterized=len(rows) > _RASTER_POINTS,
    )
    ax.set_xlabel(titles[0], **_style.PLAIN)
    ax.set_ylabel(titles[1], **_style.PLAIN)
    if len(rows) < n:
        ax.set_title(f"A sample of {len(rows):,} of the {n:,} rows", size="small", loc="right")
    _style.add_cluster_legend(ax, groups.entries())
    return ax


def _as_coordinates(X: Any) -> Any:
    """Numbers in which each column of a mixed table sets two rows at most 1 apart."""
    table = read_mixed(X, "X", True)
    mixed = table.columns if isinstance(table, MixedTable) else []
    nominal = [j for j, c in enumerate(mixed) if c.levels is not None and not c.ordered]
    if not nominal and table.cells.shape[1] <= 2:
        return NamedRows(table.cells, *table.names)
    numbers = np.delete(as_floats(table.cells), nominal, axis=1)
    parts = [fit_scaling("minmax", numbers).apply(numbers)]
    for j in nominal:
        codes, counts = np.unique(table.cells[:, j], return_counts=True)
        commonest = codes[np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]]
        parts.append((table.cells[:, j, None] == commonest) * 0.5**0.5)
    return np.hstack(parts)


def _rows_to_draw(groups: Groups, rng: "np.random.Generator") -> NDArray[np.intp]:
    n = len(groups.codes)
    fewest = min(_FEWEST_PER_CLUSTER, _MOST_POINTS / len(groups.sizes))
    chances = np.maximum(_MOST_POINTS / n, fewest / groups.sizes)
    return np.flatnonzero(rng.random(n) < chances[groups.codes])


def _principal_components(rows: Any, rng: "np.random.Generator") -> tuple[Any, Any]:
    """Scores and shares of variance, by subspace iteration. It is exact for narrow tables."""
    n, d = rows.shape
    if is_sparse(rows):
        rows = rows.astype(np.float64)
        centre, cells = np.asarray(rows.mean(axis=0)).ravel(), rows.data
    else:
        rows = as_floats(rows)
        gaps = np.isnan(rows)
        means = np.where(gaps, 0, rows).sum(axis=0) / np.maximum(n - gaps.sum(axis=0), 1)
        cells = rows = np.where(gaps, 0, rows - means)
        centre = np.zeros(d)
    unit = np.abs(cells).max(initial=0) or 1.0
    cells /= unit
    centre /= unit

    basis = rng.normal(size=(d, _SEARCH_WIDTH)) if d > _SEARCH_WIDTH else np.eye(d)
    for _ in range(_SEARCH_ROUNDS * (d > _SEARCH_WIDTH)):
        basis = np.linalg.qr(rows.T @ (rows @ basis - centre @ basis))[0]
    scores = rows @ basis - centre @ basis
    variances, rotation = np.linalg.eigh(scores.T @ scores)
    leading = rotation[:, :-3:-1]
    loadings = basis @ leading
    leading *= np.sign(loadings[np.abs(loadings).argmax(axis=0), [0, 1]])  # As scikit-learn does.
    total = np.vdot(cells, cells) - n * (centre @ centre)
    return scores @ leading * unit, variances[:-3:-1].clip(0) / (total or 1)
