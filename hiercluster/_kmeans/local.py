"""Training rows held on this machine. `distributed.DaskData` has the same interface."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from _hiercluster.kmeans.assignment import nearest_centres
from _hiercluster.kmeans.mini_batch import RunningMeans
from _hiercluster.kmeans.partition import Partition
from _hiercluster.kmeans.rows import Rows, mean_and_variance
from _hiercluster.kmeans.totals import cluster_means
from hiercluster import _memory
from hiercluster._kmeans.inputs import (
    Centres,
    Geometry,
    Labels,
    dense_rows,
    refuse_non_finite,
    require_usable_spread,
)
from hiercluster._kmeans.lloyd import Solution, as_reported, converge, weighted_errors
from hiercluster._kmeans.refinement import refine
from hiercluster._kmeans.starts import STARTS, as_centres
from hiercluster._scaling import Scaling, unit_rows
from hiercluster._threads import Crew
from hiercluster._validation import Names

_BYTES_PER_ROW = 50  # And a named start may copy the rows to float32.
_BYTES_PER_CENTRE_CELL = 32

# Takes in about this many random rows. Returns how many, their inertia and the squared shift.
BatchStep = Callable[[int], tuple[int, float, float]]


class Plan(NamedTuple):
    """One run of K-means. `init` is a name, a callable, or checked and scaled centres."""

    k: int
    init: Any
    random: Any
    refine: bool
    max_iter: int = 300
    tol: float = 1e-4


class LocalData:
    def __init__(
        self, table: Any, weights: Any, geometry: Geometry, names: Names, crew: Crew
    ) -> None:
        self.table, self.geometry, self.names, self.crew = table, geometry, names, crew
        self.rows = Rows(geometry.apply(table, names), weights)
        self.n, self.d = table.shape
        self.dtype = table.dtype
        self.weight = float(self.n if weights is None else weights.sum())
        self.mean, self.variance = mean_and_variance(self.rows, crew)
        require_usable_spread(self.rows.data, self.variance, names)

    def draw(self, count: int, random: Any) -> NDArray[np.intp]:
        """Row numbers, drawn by weight, with replacement."""
        uniforms: NDArray[np.float64] = random.random_sample(count)
        if self.rows.weights is None:
            return np.asarray(uniforms * self.n, np.intp)
        return np.asarray(self._cumulative_shares.searchsorted(uniforms, side="right"))

    def random_points(self, count: int, random: Any) -> Centres:
        return dense_rows(self.rows.data, self.draw(count, random))

    def summary(self, size: int, k: int, random: Any) -> "LocalData":
        """At most `size` points that stand in for the rows, in choosing `k` centres."""
        if size >= self.n:
            return self
        sample = self.rows.data[self.draw(size, random)]
        return stand_in(sample, None, self.geometry.spherical, self.crew)

    def start(self, plan: Plan) -> Centres:
        per_row = _BYTES_PER_ROW + 4 * self.rows.row_length * isinstance(plan.init, str)
        _memory.require(
            lambda n: per_row * n + _BYTES_PER_CENTRE_CELL * plan.k * self.d,
            self.n,
            f"K-means with {plan.k:,} centres of {self.d:,} columns",
        )
        if isinstance(plan.init, np.ndarray):
            return plan.init.copy()
        if callable(plan.init):
            chosen = plan.init(self.rows.data.copy(), plan.k, random_state=plan.random)
            centres = as_centres(chosen, plan.k, self.d)
        else:
            centres = STARTS[plan.init](self, plan.k, plan.random)
        return unit_rows(centres) if self.geometry.spherical else centres

    def solve(self, plan: Plan) -> Solution:
        spherical, least_shift = self.geometry.spherical, plan.tol * self.variance / self.d
        partition = Partition(self.rows, self.start(plan), spherical, self.crew)
        n_iter = converge(partition, plan.max_iter, least_shift, self.crew)
        if plan.refine and plan.k > 2:
            refine(partition, spherical, plan.max_iter, least_shift, self.crew)
        if self.dtype == np.float32:
            partition.move_centres(as_reported(partition.centres, self.dtype))
        centres, labels = partition.centres, partition.labels
        inertia = self._inertia(centres, labels)
        return Solution(centres, labels, inertia, n_iter, len(partition.empty_clusters()))

    def evaluate(self, centres: Centres) -> tuple[Labels, float]:
        labels, _ = nearest_centres(self.rows, centres, self.crew)
        return labels, self._inertia(centres, labels)

    def batch_step(self, centres: Centres, counts: NDArray[np.float64], random: Any) -> BatchStep:
        """Mini-batch steps that update `centres` and `counts` in place."""
        rows = self.rows if self.rows.weights is None else Rows(self.rows.data)
        means = RunningMeans(rows, centres, counts, self.geometry.spherical, self.crew)

        def step(size: int) -> tuple[int, float, float]:
            inertia, shift = means.absorb(self.draw(size, random))
            return size, inertia, shift

        return step

    def user_means(self, centres: Centres) -> tuple[Centres, NDArray[np.float64]]:
        """Each cluster's mean in the user's units, and its weight."""
        labels, _ = nearest_centres(self.rows, centres, self.crew)
        rows = Rows(self.table, self.rows.weights)
        return cluster_means(rows, labels, len(centres), self.crew)  # type: ignore[no-any-return]

    def _inertia(self, centres: Centres, labels: Labels) -> float:
        inertia = float(weighted_errors(self.rows, centres, labels, self.crew).sum())
        if not np.isfinite(inertia):
            refuse_non_finite(self.rows.data, self.names)
        return inertia

    @functools.cached_property
    def _cumulative_shares(self) -> NDArray[np.float64]:
        shares: NDArray[np.float64] = self.rows.weights.cumsum()
        shares /= shares[-1]
        return shares


def stand_in(points: Any, weights: Any, spherical: bool, crew: Crew) -> LocalData:
    """Data for points that are already scaled."""
    return LocalData(points, weights, Geometry(Scaling(), spherical), Names(), crew)
