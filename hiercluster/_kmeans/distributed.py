"""Training rows in a Dask array: the interface of `local.LocalData`, one graph per pass."""

import functools
from collections.abc import Callable
from typing import Any

import dask
import numpy as np
from numpy.typing import NDArray

from hiercluster import _memory
from hiercluster._dask import compute, is_dask_array, row_blocks, task, with_known_shape
from hiercluster._kmeans import blocks
from hiercluster._kmeans.inputs import Centres, Geometry, refuse_non_finite, require_usable_spread
from hiercluster._kmeans.lloyd import Solution, as_reported, farthest
from hiercluster._kmeans.local import BatchStep, LocalData, Plan, stand_in
from hiercluster._kmeans.new_rows import label_rows
from hiercluster._parameters import require_some_weight, require_weights_shape
from hiercluster._scaling import SCALES, Scaling, fit_scaling, unit_rows
from hiercluster._threads import Crew
from hiercluster._validation import Names, require_choice

_FAN_IN = 16
_POINTS_PER_CENTRE = 2  # In a block's summary.
_LEAST_POINTS = 32


class DaskData:
    def __init__(self, X: Any, weights: Any, geometry: Geometry, crew: Crew) -> None:
        self.X, self.geometry, self.crew = with_known_shape(X), geometry, crew
        self.source = source = row_blocks(self.X)
        self.n, self.d = self.X.shape
        self.dtype = _float_type(X)
        pieces = [None] * len(source.parts)
        if weights is not None:
            weights = with_known_shape(weights) if is_dask_array(weights) else np.asarray(weights)
            require_weights_shape(weights.shape, self.n)
            pieces = source.aligned(np.broadcast_to(weights, (self.n,)))
        self.parts = [
            task(blocks.read_block, *arguments, geometry)
            for arguments in zip(source.parts, pieces, source.starts, strict=False)
        ]
        # A cluster spills to disk what it cannot hold. This process cannot.
        if _has_cluster() or _memory.fits(2 * self.n * self.d * self.dtype.itemsize):
            self.parts = list(dask.persist(*self.parts))

        groups, block_weights, largest = zip(*self.each(blocks.describe), strict=True)
        self.whole = blocks.merge_groups(*groups)
        self.variance, self.weight = self.whole.inertias[0] / self.n, float(sum(block_weights))
        require_some_weight(self.weight)
        require_usable_spread(np.array([[max(largest)]]), self.variance, Names())
        self._shares = np.array(block_weights) / self.weight

    def each(self, function: Callable[..., Any], *arguments: Any) -> tuple[Any, ...]:
        """`function(block, *arguments)` for each block."""
        return compute(*(task(function, part, *arguments) for part in self.parts))

    def groups(self, function: Callable[..., blocks.Groups], *arguments: Any) -> blocks.Groups:
        return _merge([task(function, part, *arguments) for part in self.parts])

    def random_points(self, count: int, random: Any) -> Centres:
        drawn = [task(blocks.points_of, part) for part in self._draw(count, random)]
        return np.concatenate([np.empty((0, self.d)), *compute(*drawn)])

    def summary(self, size: int, k: int, random: Any) -> LocalData:
        """Weighted means that stand in for the rows. A few per centre do, whatever the `size`."""
        size = max(_POINTS_PER_CENTRE * k, _LEAST_POINTS)

        def condense(*parts: Any) -> Any:
            return task(blocks.condense, size, int(random.randint(2**31)), *parts)

        summaries = _reduce(condense, [condense(part) for part in self.parts])
        points, weights = blocks.concatenate(*compute(*summaries))
        if self.geometry.spherical:
            points[~points.any(axis=1), 0] = 1  # Opposite rows leave no direction.
        return stand_in(points, weights, self.geometry.spherical, self.crew)

    def solve(self, plan: Plan) -> Solution:
        centres = plan.init
        if not isinstance(centres, np.ndarray):
            summary = self.summary(0, plan.k, plan.random)
            centres = summary.solve(plan).centres if plan.refine else summary.start(plan)
        n_iter, shift = 0, np.inf
        while n_iter < plan.max_iter and shift > plan.tol * self.variance / self.d:
            moved = self._on_surface(self._lloyd_groups(centres), centres)
            centres, shift, n_iter = moved, np.square(moved - centres).sum(), n_iter + 1
            self.crew.report(n_iter / plan.max_iter)
        centres = as_reported(centres, self.dtype)
        inertia, n_empty = self._assess(centres)
        return Solution(centres, self._labels(centres), inertia, n_iter, n_empty)

    def evaluate(self, centres: Centres) -> tuple[Any, float]:
        return self._labels(centres), self._assess(centres)[0]

    def batch_step(self, centres: Centres, counts: NDArray[np.float64], random: Any) -> BatchStep:
        def step(size: int) -> tuple[int, float, float]:
            size, before = size * len(self.parts), centres.copy()
            batch = _merge(
                [
                    task(blocks.group_with_transfers, p, before, [], [])
                    for p in self._draw(size, random)
                ]
            )
            offsets = np.square(batch.means - before).sum(axis=1)
            inertia = (batch.inertias + batch.weights * offsets).sum()
            running = blocks.merge_groups(blocks.Groups(before, counts, 0 * counts), batch)
            centres[:], counts[:] = self._on_surface(running, before), running.weights
            return size, inertia, np.square(centres - before).sum()

        return step

    def user_means(self, centres: Centres) -> tuple[Centres, NDArray[np.float64]]:
        pairs = zip(self.parts, self.source.parts, strict=True)
        return _merge([task(blocks.group_by_centre, p, centres, rows) for p, rows in pairs])[:2]

    def _lloyd_groups(self, centres: Centres) -> blocks.Groups:
        """As on one machine, an empty cluster takes the row that is farthest from its centre."""
        groups = self.groups(blocks.group_by_centre, centres)
        empty = np.flatnonzero(groups.weights == 0)
        if len(empty) == 0:
            return groups
        errors, rows = zip(*self.each(blocks.worst_rows, centres, len(empty)), strict=True)
        owners = np.repeat(np.arange(len(rows)), [len(part) for part in rows])
        worst = farthest(np.concatenate(errors), None, len(empty))
        owners, chosen, empty = owners[worst], np.concatenate(rows)[worst], empty[: len(worst)]
        return _merge(
            [
                task(
                    blocks.group_with_transfers, p, centres, chosen[owners == i], empty[owners == i]
                )
                for i, p in enumerate(self.parts)
            ]
        )

    def _on_surface(self, groups: blocks.Groups, centres: Centres) -> Centres:
        """The groups' centres. One with no members, or on a sphere no direction, stays put."""
        means, defined = groups.means, groups.weights > 0
        if self.geometry.spherical:
            means, defined = unit_rows(means), defined & means.any(axis=1)
        return np.where(defined[:, None], means, centres)

    def _assess(self, centres: Centres) -> tuple[float, int]:
        inertias, used = zip(*self.each(blocks.assess, centres), strict=True)
        if not np.isfinite(sum(inertias)):
            refuse_non_finite(centres, Names())
        return sum(inertias), int((~np.any(used, axis=0)).sum())

    def _labels(self, centres: Centres) -> Any:
        return map_tables(label_rows, self.X, (self.geometry, centres.copy()), np.int32)

    def _draw(self, count: int, random: Any) -> list[Any]:
        sizes = random.multinomial(count, self._shares).tolist()
        return [
            task(blocks.draw, part, size, int(random.randint(2**31)))
            for part, size in zip(self.parts, sizes, strict=True)
            if size
        ]


def map_tables(
    function: Callable[..., Any], X: Any, arguments: tuple[Any, ...], dtype: Any, *columns: int
) -> Any:
    """The lazy array of `function(table, names, *arguments)`. No `dtype` means the table's."""
    source = row_blocks(X)
    results = [
        task(blocks.on_table, function, part, start, *arguments)
        for part, start in zip(source.parts, source.starts, strict=False)
    ]
    return source.join(results, dtype or _float_type(X), *columns)


def fit_dask_scaling(scale: object, X: Any) -> Scaling:
    """Quantiles need whole columns, so each task takes as few as fill one block."""
    if scale is None or require_choice(scale, SCALES, "scale") == "unit":
        return fit_scaling(scale, None)
    source = row_blocks(X)  # Dask's own minimum fails on empty blocks.
    X = source.join(source.parts, X.dtype, X.shape[1]).astype(np.float64)
    if scale == "robust":
        width = max(max(X.chunks[0]) * X.shape[1] // max(X.shape[0], 1), 1)
        strips = X.rechunk((-1, width)).to_delayed().ravel()
        _, offsets, spreads = zip(
            *compute(*(task(fit_scaling, scale, s) for s in strips)), strict=True
        )
        return Scaling("robust", np.concatenate(offsets), np.concatenate(spreads))
    limits = fit_scaling("minmax", np.array(compute(X.min(axis=0), X.max(axis=0))))
    if scale == "minmax":
        return limits
    shares = (X - limits.offset) / limits.spread
    mean, deviation = compute(shares.mean(axis=0), shares.std(axis=0))
    spread = np.where(deviation > 0, deviation * limits.spread, 1)
    return Scaling("standard", limits.undo(np.nan_to_num(mean)), spread)


def _merge(groups: list[Any]) -> blocks.Groups:
    merge = functools.partial(task, blocks.merge_groups)
    return blocks.merge_groups(*compute(*_reduce(merge, groups)))


def _reduce(combine: Callable[..., Any], parts: list[Any]) -> list[Any]:
    """Combine neighbours, in a fixed order, until few enough are left to bring here."""
    while len(parts) > _FAN_IN:
        parts = [combine(*parts[i : i + _FAN_IN]) for i in range(0, len(parts), _FAN_IN)]
    return parts


def _float_type(X: Any) -> np.dtype[Any]:
    return np.dtype(np.float32 if X.dtype.type in (np.float16, np.float32) else np.float64)


def _has_cluster() -> bool:
    return dask.config.get("scheduler", None) in ("dask.distributed", "distributed")
