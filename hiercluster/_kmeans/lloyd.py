"""Lloyd's algorithm, with scikit-learn's rules for stopping and for empty clusters."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from _hiercluster.kmeans.partition import Partition
from _hiercluster.kmeans.rows import Rows, squared_errors
from hiercluster._kmeans.inputs import Centres
from hiercluster._threads import Crew


class Solution(NamedTuple):
    centres: Centres
    labels: Any
    inertia: float
    n_iter: int
    n_empty: int


def converge(partition: Partition, max_iter: int, least_shift: float, crew: Crew) -> int:
    """Step until the centres' summed squared shift is at most `least_shift`. Count the steps."""
    for n_iter in range(1, max_iter + 1):
        if empty := partition.empty_clusters():
            errors = squared_errors(partition.rows, partition.centres, partition.labels, crew)
            for cluster, row in zip(
                empty, farthest(errors, partition.rows.weights, len(empty)), strict=False
            ):
                partition.transfer(row, cluster)
        if not partition.step() > least_shift:
            return n_iter
        crew.progress = max(crew.progress, n_iter / max_iter)
    return max_iter


def farthest(errors: NDArray[np.float64], weights: Any, count: int) -> NDArray[np.intp]:
    """Up to `count` rows that weigh something and are off their centres, the worst first."""
    rows = np.flatnonzero(errors > 0 if weights is None else (errors > 0) & (weights > 0))
    if len(rows) > count:
        rows = rows[errors[rows] >= np.partition(errors[rows], -count)[-count]]
    return rows[np.argsort(-errors[rows], kind="stable")[:count]]


def weighted_errors(rows: Rows, centres: Centres, labels: Any, crew: Crew) -> NDArray[np.float64]:
    errors: NDArray[np.float64] = squared_errors(rows, centres, labels, crew)
    if rows.weights is not None:
        errors *= rows.weights
    return errors


def as_reported(centres: Centres, dtype: Any) -> Centres:
    """Rounded as the user will see them, so that `predict` agrees with the labels."""
    return centres.astype(dtype, copy=False).astype(np.float64, copy=False)
