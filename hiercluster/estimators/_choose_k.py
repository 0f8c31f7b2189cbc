"""Evidence on how many clusters there are."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hiercluster._parameters import as_count
from hiercluster._silhouette import scores_of_cuts
from hiercluster.distance._groups import Indices
from hiercluster.estimators._agglomerative import AgglomerativeClustering
from hiercluster.estimators._base import Clusterer, first_steps, last_step
from hiercluster.estimators._observations import Observations, read_observations
from hiercluster.estimators._summaries import Vector, inertias_of_cuts
from hiercluster.estimators._tree_model import TreeModel


@dataclass(frozen=True, eq=False, repr=False)
class KChoice:
    """What `choose_k` found. It prints as a table, and `hiercluster.plot.elbow` draws it.

    Attributes
    ----------
    k : ndarray
        The numbers of clusters, rising. The other arrays match it.
    inertia : ndarray
        The sum of the scaled rows' squared distances to their clusters' means. For a tree under
        another metric than plain euclidean, it is the sum of the distances between each cluster's
        pairs divided by its size, which under "sqeuclidean" is the same thing.
    distortion : ndarray
        The inertia per row.
    silhouette : ndarray
        The mean silhouette. It is NaN for one cluster, and for one per row.
    height_gap : ndarray or None
        The range of heights at which the tree has k clusters; NaN where it has no end. None for
        K-means.
    picks : dict
        The k that each rule picks: "elbow", where the logarithm of the inertia falls farthest below
        the line between its ends; "silhouette", the greatest; and "gap", the widest. A rule that
        has nothing to go on is left out.
    sample_size : int or None
        How many rows were scored, if they were sampled.
    """

    k: NDArray[np.intp]
    inertia: Vector
    distortion: Vector
    silhouette: Vector
    height_gap: Vector | None
    picks: dict[str, int]
    sample_size: int | None

    def __repr__(self) -> str:
        columns = [_column("k", self.k, "d")]
        for name in ("inertia", "distortion", "silhouette", "height_gap"):
            if (values := getattr(self, name)) is not None:
                columns.append(_column(name, values, _format_for(values)))
        rules = [", ".join(r for r, pick in self.picks.items() if pick == k) for k in self.k]
        rows = zip(*columns, ["picked by", *rules], strict=True)
        lines = ["  ".join(row).rstrip() for row in rows]
        if self.sample_size is not None:
            lines.append(f"Distances are from a sample of {self.sample_size:,} rows.")
        return "\n".join(lines)


def choose_k(
    X: Any,
    model: Any = None,
    k: Iterable[int] = range(1, 11),
    *,
    sample_size: int | None = 50_000,
) -> KChoice:
    """Score several numbers of clusters, and say which the usual rules pick.

    A tree is built once, and all its cuts share one pass over the distances. K-means is fitted once
    for each k.

    Parameters
    ----------
    X : array_like, DataFrame or sparse matrix of shape (n, d)
        Whatever the model's ``fit`` takes.
    model : estimator, optional
        One of this library's, which brings its metric and its scaling, or a `Pipeline` that ends in
        one. It is not changed, and its own number of clusters is ignored. By default, Ward's
        linkage with no scaling.
    k : iterable of int, default range(1, 11)
        The numbers of clusters to try. Those above n are left out.
    sample_size : int or None, default 50,000
        Silhouettes take quadratic time, so of more rows than this a fixed random sample is scored.
        The clusters are always found on all the rows.

    Returns
    -------
    KChoice

    Examples
    --------
    >>> choose_k([[0], [1], [10], [11], [20], [21]], k=range(1, 6)).picks
    {'elbow': 3, 'silhouette': 3, 'gap': 3}
    """
    transformers = first_steps(model)
    model = AgglomerativeClustering() if model is None else last_step(model)
    if not isinstance(model, Clusterer):
        raise TypeError(
            "model must be an instance of one of hiercluster's estimators, such as "
            f"hiercluster.KMeans(), not {model!r} of {type(model)}."
        )
    if transformers is not None:
        from sklearn.base import clone

        X = clone(transformers).fit_transform(X)
    params = model.get_params()
    rows = read_observations(X, params["metric"], params.get("metric_params"), params["scale"])
    counts, sample = _as_counts(k, rows.n), _draw_sample(rows, sample_size)
    gaps = None
    if isinstance(model, TreeModel):
        inertia, silhouette, gaps = _score_tree(model, rows.gathered(), counts, sample)
    else:
        inertia, silhouette = _score_fits(model, X, rows.take(sample).gathered(), counts, sample)
    places = {
        "elbow": _elbow(counts, inertia),
        "silhouette": _greatest(silhouette),
        "gap": None if gaps is None else _greatest(gaps),
    }
    picks = {rule: int(counts[at]) for rule, at in places.items() if at is not None}
    n_sampled = None if sample is None else len(sample)
    return KChoice(counts, inertia, inertia / rows.n, silhouette, gaps, picks, n_sampled)


def _score_tree(
    model: TreeModel, rows: Observations, counts: Indices, sample: Indices | None
) -> tuple[Vector, Vector, Vector]:
    fitted = _copy(model, n_clusters=1, distance_threshold=None).fit(rows.named(rows.cells))
    cuts = [fitted.tree_.cut(count) for count in counts.tolist()]
    scored = rows.take(sample).prepared()
    silhouette, dispersion = scores_of_cuts(scored, [_among(c, sample) for c in cuts])
    if rows.metric == "euclidean" and not rows.keywords:
        inertia = inertias_of_cuts(rows.scaled(), cuts)
    else:
        inertia = dispersion * (rows.n / scored.n)
    heights = np.concatenate([[np.nan], fitted.tree_.heights[::-1], [np.nan]])
    return inertia, silhouette, heights[counts - 1] - heights[counts]


def _score_fits(
    model: Any, X: Any, scored: Observations, counts: Indices, sample: Indices | None
) -> tuple[Vector, Vector]:
    inertia, silhouette = [], []
    for count in counts.tolist():
        fitted = _copy(model, n_clusters=count)
        labels = _among(fitted.fit_predict(X), sample)
        inertia.append(fitted.inertia_)
        silhouette.append(scores_of_cuts(scored.prepared(), [labels])[0][0])
    return np.array(inertia), np.array(silhouette)


def _copy(model: Any, **changes: Any) -> Any:
    return type(model)(**model.get_params() | changes)


def _as_counts(k: Iterable[int], n: int) -> Indices:
    if not isinstance(k, Iterable) or isinstance(k, str):
        raise TypeError(f"k must list the numbers to try, such as range(1, 11), not {k!r}.")
    counts = sorted({count for value in k if (count := as_count(value, "Each k")) <= n})
    if not counts:
        raise ValueError(f"k must hold a number from 1 to {n}, which is how many rows there are.")
    return np.array(counts, np.intp)


def _draw_sample(rows: Observations, size: int | None) -> Indices | None:
    if size is None or as_count(size, "sample_size", least=3) >= rows.n or rows.has_matrix:
        return None
    return np.sort(np.random.default_rng(0).choice(rows.n, size, replace=False))


def _among(labels: Any, sample: Indices | None) -> Indices:
    """The sampled rows' labels, from 0 with none unused."""
    labels = np.asarray(labels if sample is None else labels[sample])
    codes: Indices = (np.cumsum(np.bincount(labels) > 0) - 1)[labels]
    return codes


def _elbow(counts: Indices, inertia: Vector) -> int | None:
    """On a logarithmic scale, the first few splits do not dwarf the rest."""
    if len(counts) < 3 or not inertia[0] > 0:
        return None
    logs = np.log(np.maximum(inertia / inertia[0], 1e-24))  # Less than this is round-off.
    below_chord = (counts - counts[0]) / (counts[-1] - counts[0]) * logs[-1] - logs
    return int(below_chord[1:-1].argmax()) + 1


def _greatest(values: Vector) -> int | None:
    return None if not np.nan_to_num(values).any() else int(np.nanargmax(values))


def _format_for(values: Vector) -> str:
    """Four figures of the greatest value, and as many decimals for the rest."""
    greatest = np.fmax.reduce(np.abs(values), initial=0)
    if greatest and not 1e-3 <= greatest < 1e12:
        return ".3e"
    return f",.{max(3 - int(np.floor(np.log10(greatest or 1))), 0)}f"


def _column(title: str, values: NDArray[Any], style: str) -> list[str]:
    cells = [title, *("-" if value != value else format(value, style) for value in values.tolist())]
    return [cell.rjust(max(map(len, cells))) for cell in cells]
