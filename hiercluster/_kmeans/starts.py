"""Ways to choose the first centres."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from _hiercluster.kmeans.seeding import PanelSeeder, Seeder, SparseSeeder
from _hiercluster.kmeans.totals import cluster_means
from hiercluster._kmeans.inputs import Centres, dense_rows
from hiercluster._validation import as_observations, is_sparse

if TYPE_CHECKING:
    from hiercluster._kmeans.local import LocalData


def plus_plus(data: "LocalData", k: int, random: Any) -> Centres:
    """Greedy k-means++. It uses the random numbers as scikit-learn does, and so picks its rows."""
    rows, n_trials = data.rows, 2 + int(math.log(k))
    first = int(data.draw(1, random)[0])
    uniforms = random.random_sample((k - 1, n_trials))
    settings = data.variance, n_trials, data.crew
    if is_sparse(rows.data):
        seeds = SparseSeeder(rows, *settings).choose(first, uniforms)
    else:
        seeds = PanelSeeder(rows, data.mean, *settings).choose(first, uniforms)
        if len(seeds) < k and data.variance > 0:
            seeds = Seeder(rows, *settings).choose(first, uniforms)
    return dense_rows(rows.data, np.resize(seeds, k))


def random_rows(data: "LocalData", k: int, random: Any) -> Centres:
    weights = np.ones(data.n) if data.rows.weights is None else data.rows.weights
    count = min(k, int(np.count_nonzero(weights)))
    seeds = random.choice(data.n, count, replace=False, p=weights / weights.sum())
    return dense_rows(data.rows.data, np.resize(seeds, k))


def random_partition(data: "LocalData", k: int, random: Any) -> Centres:
    """The means of k groups of equal size."""
    labels = (random.permutation(data.n) % k).astype(np.int32)
    centres: Centres
    centres, weights = cluster_means(data.rows, labels, k, data.crew)
    centres[weights == 0] = data.mean
    return centres


STARTS: dict[str, Callable[["LocalData", int, Any], Centres]] = {
    "k-means++": plus_plus,
    "random": random_rows,
    "random-partition": random_partition,
}


def as_centres(centres: Any, k: int, d: int) -> Centres:
    """Check the user's centres, and copy them."""
    array = as_observations(centres.toarray() if is_sparse(centres) else centres, "init")
    if array.shape != (k, d):
        raise ValueError(
            f"The shape of the initial centers {array.shape} does not match the number of "
            f"clusters ({k}) and of features ({d})."
        )
    return array.astype(np.float64)
