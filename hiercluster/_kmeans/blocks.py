"""What workers do with a block of a Dask array. No task keeps state, so any may be run again."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from _hiercluster.kmeans.assignment import nearest_centres
from _hiercluster.kmeans.rows import Rows, mean_and_variance, squared_errors
from _hiercluster.kmeans.totals import cluster_means
from hiercluster._dask import rows_numbered
from hiercluster._kmeans.inputs import Centres, Geometry, as_table, dense_rows, refuse_non_finite
from hiercluster._kmeans.lloyd import farthest, weighted_errors
from hiercluster._kmeans.local import stand_in
from hiercluster._kmeans.starts import plus_plus
from hiercluster._parameters import as_weights
from hiercluster._threads import start_crew
from hiercluster._validation import Names


class Block(NamedTuple):
    """Checked and scaled rows."""

    table: Any
    weights: NDArray[np.float64] | None


class Groups(NamedTuple):
    """Clusters' means and weights, and (where asked for) their inertias about those means."""

    means: Centres
    weights: NDArray[np.float64]
    inertias: NDArray[np.float64]


def merge_groups(*parts: Groups) -> Groups:
    """The same clusters, over several blocks' rows."""
    means, weights, inertias = (array.copy() for array in parts[0])
    for part in parts[1:]:
        share = np.divide(
            part.weights, weights + part.weights, where=part.weights > 0, out=np.zeros(len(weights))
        )
        gaps = part.means - means
        inertias += part.inertias + np.einsum("ij,ij->i", gaps * (weights * share)[:, None], gaps)
        means += gaps * share[:, None]
        weights += part.weights
    return Groups(means, weights, inertias)


def on_table(function: Callable[..., Any], rows: Any, start: int, *arguments: Any) -> Any:
    with rows_numbered(range(start, start + rows.shape[0])):
        return function(as_table(rows), Names(), *arguments)


def read_block(rows: Any, weights: Any, start: int, geometry: Geometry) -> Block:
    with rows_numbered(range(start, start + rows.shape[0])), start_crew() as crew:
        table = geometry.apply(as_table(rows), Names())
        if not np.isfinite(mean_and_variance(Rows(table), crew)[1]):
            refuse_non_finite(table, Names())
        return Block(table, as_weights(weights, table.shape[0], may_be_all_zero=True))


def describe(block: Block) -> tuple[Groups, float, float]:
    """The rows as one unweighted group, their weight and their largest magnitude."""
    n = block.table.shape[0]
    with start_crew() as crew:
        mean, variance = mean_and_variance(Rows(block.table), crew)
    weight = n if block.weights is None else block.weights.sum()
    largest = abs(block.table).max() if variance < 1e-280 else 1
    return Groups(mean[None], np.array([float(n)]), np.array([n * variance])), weight, largest


def group_by_centre(block: Block, centres: Centres, users_rows: Any = None) -> Groups:
    """The means are those of `users_rows`, if given."""
    rows = Rows(*block)
    with start_crew() as crew:
        labels, _ = nearest_centres(rows, centres, crew)
        if users_rows is not None:
            rows = Rows(as_table(users_rows), block.weights)
        means, weights = cluster_means(rows, labels, len(centres), crew)
    return Groups(means, weights, np.zeros(len(centres)))


def group_by_label(block: Block, labels: Any, k: int) -> Groups:
    rows = Rows(*block)
    with start_crew() as crew:
        means, weights = cluster_means(rows, labels, k, crew)
        errors = weighted_errors(rows, means, labels, crew)
    return Groups(means, weights, np.bincount(labels, errors, k))  # type: ignore[arg-type]


def assess(block: Block, centres: Centres) -> tuple[float, NDArray[np.bool_]]:
    """The inertia about the centres, and which of them have members."""
    rows = Rows(*block)
    with start_crew() as crew:
        labels, _ = nearest_centres(rows, centres, crew)
        inertia = weighted_errors(rows, centres, labels, crew).sum()
    return float(inertia), np.bincount(labels, block.weights, len(centres)) > 0


def worst_rows(block: Block, centres: Centres, count: int) -> tuple[Any, ...]:
    """Up to `count` rows farthest from their centres: their squared distances and places."""
    rows = Rows(*block)
    with start_crew() as crew:
        labels, _ = nearest_centres(rows, centres, crew)
        errors = squared_errors(rows, centres, labels, crew)
    worst = farthest(errors, block.weights, count)
    return errors[worst], worst


def group_with_transfers(block: Block, centres: Centres, rows: Any, clusters: Any) -> Groups:
    """As `group_by_centre`, but with these rows counted in these clusters."""
    with start_crew() as crew:
        labels, _ = nearest_centres(Rows(*block), centres, crew)
    labels[rows] = clusters
    return group_by_label(block, labels, len(centres))


def draw(block: Block, count: int, seed: int) -> Block:
    """Rows drawn by weight, with replacement."""
    shares = None if block.weights is None else block.weights / block.weights.sum()
    rows = np.random.default_rng(seed).choice(block.table.shape[0], count, p=shares)
    return Block(block.table[rows], None)


def points_of(block: Block) -> Centres:
    return dense_rows(block.table, slice(None))


def condense(size: int, seed: int, *parts: Block) -> Block:
    """At most `size` weighted points in place of the rows: the means around k-means++ seeds."""
    block = parts[0] if len(parts) == 1 else concatenate(*parts)
    if block.table.shape[0] <= size:
        weights = np.ones(block.table.shape[0]) if block.weights is None else block.weights
        return Block(points_of(block)[weights > 0], weights[weights > 0])
    if block.weights is not None and not block.weights.any():
        return Block(np.empty((0, block.table.shape[1])), np.empty(0))
    with start_crew() as crew:
        seeds = plus_plus(stand_in(*block, False, crew), size, np.random.RandomState(seed))
    means, weights, _ = group_by_centre(block, seeds)
    return Block(means[weights > 0], weights[weights > 0])


def concatenate(*parts: Block) -> Block:
    """For condensed blocks, which are dense and weighted."""
    return Block(*map(np.concatenate, zip(*parts, strict=True)))
