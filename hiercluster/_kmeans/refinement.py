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
from hiercluster._scaling import unit_rows
from hiercluster._threads import Crew
from hiercluster.distance import cdist

# Neighbouring clusters take over part of a merged one, so a merge costs less than its price.
_DISCOUNT = 0.5
_LEAST_PROMISE = 0.002  # Of the inertia. Less is not worth a run of Lloyd's algorithm.
_TRIAL_STEPS = 8
_SPLIT_STEPS = 6
_MOST_FAILURES = 2
_MOST_ROUNDS = 20
_PAIRS_AT_ONCE = 1 << 18
_COLUMNS_AT_ONCE = 4096  # `cdist` may copy what it is given.
_SAMPLE = 512  # Rows enough to judge a split by.


class Move(NamedTuple):
    promise: float
    kept: int
    freed: int
    merged_centre: Centres
    split: int
    halves: Centres


def refine(
    partition: Partition, spherical: bool, max_iter: int, least_shift: float, crew: Crew
) -> None:
    """Make moves while they lower the inertia. No run of Lloyd's exceeds `max_iter` steps."""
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
        converge(partition, min(_TRIAL_STEPS, max_iter), least_shift, crew)
        trial_errors = _cluster_errors(partition, crew)
        if trial_errors.sum() < errors.sum():
            worthwhile = trial_errors.sum() < (1 - _LEAST_PROMISE / 4) * errors.sum()
            errors, improved = trial_errors, True
            moves = _promising_moves(partition, errors, crew) if worthwhile else []
        else:
            partition.move_centres(before)
            failures += 1
            moves = moves[: len(moves) // 2 * (failures < _MOST_FAILURES)]
    if improved:
        converge(partition, max_iter, least_shift, crew)


def _cluster_errors(partition: Partition, crew: Crew) -> NDArray[Any]:
    errors = weighted_errors(partition.rows, partition.centres, partition.labels, crew)
    return np.bincount(partition.labels, errors, len(partition.centres))


def _promising_moves(partition: Partition, errors: NDArray[Any], crew: Crew) -> list[Move]:
    """Match the best splits with the cheapest merges, using each cluster once."""
    centres, weights = partition.centres, partition.weights()
    partners, costs = _cheapest_merges(centres, weights)
    worst = np.argsort(-errors, kind="stable")[: len(centres) // 4 + 1]
    worst = worst[errors[worst] > _DISCOUNT * costs.min()]
    if len(worst) == 0:
        return []
    gains, halves = _split(partition, worst, errors[worst], crew)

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
    k, d = centres.shape
    partners, costs = np.empty(k, np.intp), np.empty(k)
    step = _PAIRS_AT_ONCE // k + 1
    strips = [centres[:, c : c + _COLUMNS_AT_ONCE] for c in range(0, d, _COLUMNS_AT_ONCE)]
    for start in range(0, k, step):
        block = slice(start, start + step)
        squared = sum(cdist(strip[block], strip, "sqeuclidean") for strip in strips)
        added = _separation(squared, weights[block, None], weights)
        np.fill_diagonal(added[:, block], np.inf)
        partners[block], costs[block] = added.argmin(axis=1), added.min(axis=1)
    return partners, costs


def _split(
    partition: Partition, clusters: NDArray[np.intp], errors: NDArray[Any], crew: Crew
) -> tuple[NDArray[Any], Centres]:
    """Roughly the inertia that halving each cluster would save, and the halves' means."""
    rows, count, d = partition.rows, len(clusters), partition.centres.shape[1]
    samples = _sample_members(partition, clusters)
    order = np.concatenate(samples)
    bisector = Bisector(rows, order, 0, _SPLIT_STEPS, crew)
    halves = np.full(len(rows), -1, np.int32)
    anchor, normal, stop = np.empty(d), np.empty(d), 0
    for rank, sample in enumerate(samples):
        start, stop = stop, stop + len(sample)
        if len(sample) > 1:
            middle, _ = bisector.split(start, stop, anchor, normal)
            halves[order[start:middle]], halves[order[middle:stop]] = 2 * rank, 2 * rank + 1
    means, weights = cluster_means(rows, halves, 2 * count, crew)
    means, (a, b) = means.reshape(count, 2, d), weights.reshape(count, 2).T
    squared = np.array([np.square(left - right).sum() for left, right in means])
    gains = _separation(squared, a, b)
    shares = np.where(b > 0, (a + b) / partition.weights()[clusters], 1)
    # Any split gains about a row's error or two by chance, which does not grow with the rows.
    by_chance = 2 * errors * shares / [max(len(sample), 1) for sample in samples]
    return gains + np.maximum(gains - by_chance, 0) * (1 / shares - 1), means


def _sample_members(partition: Partition, clusters: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    """Evenly spaced members of positive weight, from each of these clusters."""
    count, weights = len(clusters), partition.rows.weights
    ranks = np.full(len(partition.centres), count, np.min_scalar_type(count))
    ranks[clusters] = np.arange(count)
    ranks = ranks.take(partition.labels)
    members = np.flatnonzero(ranks < count if weights is None else (ranks < count) & (weights > 0))
    members = members[np.argsort(ranks[members], kind="stable")]
    groups = np.split(members, np.searchsorted(ranks[members], np.arange(1, count)))
    return [group[:: len(group) // _SAMPLE + 1] for group in groups]


def _separation(squared_distance: Any, a: NDArray[Any], b: NDArray[Any]) -> NDArray[Any]:
    """The inertia between two clusters of weights `a` and `b`."""
    return squared_distance * a * (b / np.where(b > 0, a + b, 1))  # type: ignore[no-any-return]
