"""The way out of Lloyd's worst optima: two centres in one group, and one centre across two.

A move merges two clusters and spends the spare centre on splitting a third. Ward's formula prices
the merge and 2-means the split, so data with no such fault costs little more than the check.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from _hiercluster.kmeans.bisection import Bisector
from _hiercluster.kmeans.partition import Partition
from _hiercluster.kmeans.totals import cluster_means
from hiercluster._kmeans.inputs import Centres
from hiercluster._kmeans.lloyd import converge, weighted_errors
from hiercluster._threads import Crew
from hiercluster.distance import cdist
from hiercluster.estimators._scaling import unit_rows

# Neighbouring clusters take over part of a merged one, so a merge costs less than its price.
_DISCOUNT = 0.5
_LEAST_PROMISE = 0.003  # Of the inertia. Less is not worth a run of Lloyd's algorithm.
_TRIAL_STEPS = 8
_SPLIT_STEPS = 6
_MOST_FAILURES = 2
_MOST_ROUNDS = 20
_PAIRS_AT_ONCE = 1 << 20


class Move(NamedTuple):
    promise: float
    kept: int
    freed: int
    merged_centre: Centres
    split: int
    halves: Centres


def refine(partition: Partition, spherical: bool, least_shift: float, crew: Crew) -> bool:
    """Make moves while they lower the inertia. Return whether any did."""
    errors = _cluster_errors(partition, crew)
    failures, improved = 0, False
    moves = _promising_moves(partition, errors, crew)
    for _ in range(_MOST_ROUNDS):
        if not sum(move.promise for move in moves) > _LEAST_PROMISE * errors.sum():
            break
        before, trial = partition.centres.copy(), partition.centres.copy()
        for move in moves:
            trial[move.kept] = move.merged_centre
            trial[[move.split, move.freed]] = move.halves
        partition.move_centres(unit_rows(trial) if spherical else trial)
        converge(partition, _TRIAL_STEPS, least_shift, crew)
        trial_errors = _cluster_errors(partition, crew)
        if trial_errors.sum() < errors.sum():
            errors, improved = trial_errors, True
            moves = _promising_moves(partition, errors, crew)
        else:
            partition.move_centres(before)
            failures += 1
            moves = moves[: len(moves) // 2 * (failures < _MOST_FAILURES)]
    return improved


def _cluster_errors(partition: Partition, crew: Crew) -> NDArray[Any]:
    errors = weighted_errors(partition.rows, partition.centres, partition.labels, crew)
    return np.bincount(partition.labels, errors, len(partition.centres))


def _promising_moves(partition: Partition, errors: NDArray[Any], crew: Crew) -> list[Move]:
    """Match the best splits with the cheapest merges, using each cluster once."""
    centres, weights = partition.centres, partition.weights()
    partners, costs = _cheapest_merges(centres, weights)
    worst = np.argsort(-errors, kind="stable")[: len(centres) // 4 + 2]
    worst = worst[errors[worst] > _DISCOUNT * costs.min()]
    if len(worst) == 0:
        return []
    gains, halves = _split(partition, worst, crew)

    moves: list[Move] = []
    used: set[int] = set()
    merges = [(a, int(partners[a])) for a in np.argsort(costs, kind="stable").tolist()]
    for choice in np.argsort(-gains, kind="stable"):
        split = int(worst[choice])
        if split in used:
            continue
        pair = next((p for p in merges if split not in p and used.isdisjoint(p)), None)
        if pair is None or not (promise := gains[choice] - _DISCOUNT * costs[pair[0]]) > 0:
            break
        a, b = pair
        share = weights[b] / (weights[a] + weights[b]) if weights[b] else 0
        merged = centres[a] + share * (centres[b] - centres[a])
        moves.append(Move(promise, a, b, merged, split, halves[choice]))
        used.update((a, b, split))
    return moves


def _cheapest_merges(centres: Centres, weights: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """For each cluster, the partner whose merger adds least inertia, and how much."""
    k = len(centres)
    partners, costs = np.empty(k, np.intp), np.empty(k)
    step = _PAIRS_AT_ONCE // k + 1
    for start in range(0, k, step):
        block = slice(start, start + step)
        added = _separation(
            cdist(centres[block], centres, "sqeuclidean"), weights[block, None], weights
        )
        np.fill_diagonal(added[:, block], np.inf)
        partners[block], costs[block] = added.argmin(axis=1), added.min(axis=1)
    return partners, costs


def _split(
    partition: Partition, clusters: NDArray[np.intp], crew: Crew
) -> tuple[NDArray[Any], Centres]:
    """The inertia that halving each of these clusters would save, and the halves' means."""
    rows, count, d = partition.rows, len(clusters), partition.centres.shape[1]
    ranks = np.full(len(partition.centres), count, np.min_scalar_type(count))
    ranks[clusters] = np.arange(count)
    ranks = ranks.take(partition.labels)
    if rows.weights is not None:
        ranks[rows.weights == 0] = count
    members = np.flatnonzero(ranks < count)
    members = members[np.argsort(ranks[members], kind="stable")]
    bounds = np.searchsorted(ranks[members], np.arange(count + 1)).tolist()

    bisector = Bisector(rows, members, 0, _SPLIT_STEPS, crew)
    halves = np.full(len(rows), -1, np.int32)
    anchor, normal = np.empty((2, d))
    for rank in range(count):
        start, stop = bounds[rank : rank + 2]
        if stop - start > 1:
            middle = bisector.split(start, stop, anchor, normal)[0]
            halves[members[start:middle]] = 2 * rank
            halves[members[middle:stop]] = 2 * rank + 1
    means, weights = cluster_means(rows, halves, 2 * count, crew)
    squared = np.square(means[::2] - means[1::2]).sum(axis=1)
    return _separation(squared, weights[::2], weights[1::2]), means.reshape(count, 2, d)


def _separation(squared_distance: NDArray[Any], a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    """The inertia between two clusters of weights `a` and `b`."""
    return squared_distance * a * (b / np.where(b > 0, a + b, 1))  # type: ignore[no-any-return]
