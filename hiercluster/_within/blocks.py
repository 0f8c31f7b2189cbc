"""Threshold clustering of a Dask array. A task holds two blocks, or some whole components."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from _hiercluster.graphs.edges import label_components
from hiercluster import _memory
from hiercluster._dask import (
    Blocks,
    compute,
    require_blockwise_metric,
    row_blocks,
    rows_numbered,
    task,
)
from hiercluster._engines.methods import require_euclidean
from hiercluster._threads import start_crew
from hiercluster._within.components import Labels, components_within
from hiercluster._within.cuts import cut_components, number_clusters
from hiercluster.distance._metrics import canonical_name
from hiercluster.distance._prepared import Prepared, prepare

Edges = NDArray[np.intp]


def labels_by_blocks(
    X: Any, threshold: float, method: str, metric: Any, keywords: dict[str, Any]
) -> Labels:
    require_blockwise_metric(metric, keywords)
    require_euclidean(method, None if callable(metric) else canonical_name(metric))
    blocks, job = row_blocks(X), _Job(threshold, method, metric, keywords)
    components = _find_components(blocks, job)
    if method == "single":
        return components
    return number_clusters(_cut_components(blocks, components, 8 * X.shape[1], job))


@dataclass(frozen=True)
class _Job:
    """The work on rows in hand, which are the array's rows `numbers`."""

    threshold: float
    method: str
    metric: Any
    keywords: dict[str, Any]

    def link(self, parts: list[Any], starts: list[int]) -> Edges:
        """Edges that connect what the pairs within one block, or between two, connect."""
        numbers = np.concatenate(
            [s + np.arange(len(p)) for p, s in zip(parts, starts, strict=True)]
        )
        split = len(parts[0]) if len(parts) == 2 else None
        with rows_numbered(numbers), start_crew() as crew:
            labels = components_within(self._prepare(parts), self.threshold, crew, split)
        return _stars(labels, numbers)

    def cut(self, parts: list[Any], numbers: Labels, components: Labels) -> Labels:
        labels = np.unique(components, return_inverse=True)[1]
        with rows_numbered(numbers), start_crew() as crew:
            leaders = cut_components(
                self._prepare(parts), labels, self.threshold, self.method, crew
            )
        return numbers[leaders]

    def _prepare(self, parts: list[Any]) -> Prepared:
        # NumPy's own concatenate would drop the masks, which must be refused.
        rows = np.ma.concatenate(parts)  # type: ignore[no-untyped-call]
        return prepare(rows, self.metric, strict=True, **self.keywords)


def _find_components(blocks: Blocks, job: _Job) -> Labels:
    count, forests = len(blocks.parts), []
    for i in range(count):
        sides = [[i, j] if j > i else [i] for j in range(i, count)]
        edges = [
            task(job.link, [blocks.parts[k] for k in side], [blocks.starts[k] for k in side])
            for side in sides
        ]
        forests.append(task(_merge_edges, edges))
    while len(forests) > 1:
        forests = [task(_merge_edges, forests[i : i + 4]) for i in range(0, len(forests), 4)]
    labels: Labels = label_components(blocks.starts[-1], *compute(forests[0]))
    return labels


def _merge_edges(parts: list[Edges]) -> Edges:
    """No more edges than points, which connect the same points."""
    numbers, ends = np.unique(np.concatenate(parts).ravel(), return_inverse=True)
    return _stars(label_components(len(numbers), ends.reshape(-1, 2)), numbers)


def _stars(labels: Labels, numbers: Labels) -> Edges:
    """An edge from each point to the first with its label."""
    leaders = numbers[np.unique(labels, return_index=True)[1]][labels]
    return np.stack([numbers, leaders], axis=1).compress(numbers != leaders, axis=0)


def _cut_components(blocks: Blocks, components: Labels, row_bytes: int, job: _Job) -> Labels:
    """Gather whole components in batches of about a block, and return each row's leader."""
    sizes = np.bincount(components)
    _memory.require(lambda rows: 2 * row_bytes * rows, int(sizes.max()), "The largest component")
    leaders: Labels = np.unique(components, return_index=True)[1][components]
    gathered = np.where(sizes > 2, sizes, 0)
    batch_of = ((np.cumsum(gathered) - gathered) // max(blocks.sizes))[components]
    rows = np.flatnonzero(gathered[components])
    rows = rows[np.argsort(batch_of[rows], kind="stable")]
    results = []
    for numbers in np.split(rows, np.flatnonzero(np.diff(batch_of[rows])) + 1) if len(rows) else []:
        bounds = itertools.pairwise(numbers.searchsorted(blocks.starts))
        parts = [
            part[numbers[first:last] - start]
            for part, start, (first, last) in zip(blocks.parts, blocks.starts, bounds, strict=False)
            if first < last
        ]
        results.append(task(job.cut, parts, numbers, components[numbers]))
    if results:
        leaders[rows] = np.concatenate(compute(*results))
    return leaders
