"""Top-down K-means: split the cluster of greatest inertia by 2-means, again and again."""

import heapq
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from _hiercluster.kmeans.bisection import Bisector
from _hiercluster.kmeans.rows import Rows
from _hiercluster.kmeans.top_down import descend, grow_to_single_rows
from _hiercluster.linkage.labelling import linkage_matrix
from hiercluster import _memory
from hiercluster._kmeans.inputs import Labels, require_usable_spread
from hiercluster._threads import start_crew
from hiercluster._validation import Names, aligned

MAX_ITER = 100
Doubles = NDArray[np.float64]


class Planes(NamedTuple):
    """The splits, root first. A row takes side 1 if (row - anchor)·normal > threshold.

    `children[split, side]` is a later split, or ``~label``.
    """

    anchors: Doubles
    normals: Doubles
    thresholds: Doubles
    children: NDArray[np.intp]

    @classmethod
    def blank(cls, n_splits: int, d: int) -> "Planes":
        vectors = np.zeros((n_splits, d)), np.zeros((n_splits, d))
        return cls(*vectors, np.zeros(n_splits), np.zeros((n_splits, 2), np.intp))

    def predict(self, table: Any) -> Labels:
        """Send finite rows down the splits. `table` is as for `split_top_down`."""
        if table.shape[1] != self.normals.shape[1]:
            raise ValueError(f"X has {table.shape[1]} columns, not {self.normals.shape[1]}.")
        with start_crew() as crew:
            return descend(Rows(table), *aligned(self), crew)  # type: ignore[no-any-return]


class TopDown(NamedTuple):
    """The top of the tree. Each cluster is a range of `order`, and each split a place in it."""

    labels: Labels
    planes: Planes
    places: NDArray[np.intp]
    inertias: Doubles  # Of the clusters that were split, in turn. They never rise.
    order: NDArray[np.intp]
    seed: int

    def linkage_matrix(self, table: Any) -> Doubles:
        """Grow the rest of the tree from the same `table`. A height is sqrt(2 * inertia).

        The result depends on the seed, and not on how many clusters were asked for.
        """
        n, n_splits, order = len(self.order), len(self.places), self.order.copy()
        if table.shape != (n, self.planes.normals.shape[1]):
            raise ValueError(f"The tree was not started on a table of shape {table.shape}.")
        inertias, depths = np.zeros(n), np.zeros(n, np.intp)
        inertias[self.places], depths[self.places] = self.inertias, np.arange(n_splits)
        bounds = np.concatenate([[0], np.sort(self.places), [n]])
        ceiling = self.inertias.min(initial=np.inf)
        with start_crew("Top-down tree") as crew:
            bisector = Bisector(Rows(table), order, self.seed, MAX_ITER, crew)
            grow_to_single_rows(bisector, bounds, ceiling, n_splits, inertias, depths)
        places = np.argsort(-depths[1:], kind="stable") + 1  # Children before parents, if tied.
        pairs = np.stack([order[places - 1], order[places]], axis=1)
        return linkage_matrix(pairs, np.sqrt(2 * inertias[places]), True)  # type: ignore[no-any-return]


def split_top_down(table: Any, n_clusters: int, seed: int) -> TopDown:
    """Make 1 to n clusters, numbered in order of first appearance.

    `table` is finite, and comes from `inputs.as_table` (or a scaling of that).
    """
    n, d = table.shape
    _memory.require(lambda k: 16 * k * d + 32 * n, n_clusters, "Top-down K-means", "clusters")
    order, planes = np.arange(n), Planes.blank(n_clusters - 1, d)
    places, inertias = np.empty(n_clusters - 1, np.intp), np.empty(n_clusters - 1)
    slots = planes.children.reshape(-1)
    with start_crew("Top-down K-means") as crew:
        bisector = Bisector(Rows(table), order, seed, MAX_ITER, crew)
        total = bisector.inertia(0, n)
        require_usable_spread(table, total / n, Names())
        leaves = [(-total, 0, n, -1)]
        for split in range(n_clusters - 1):
            negated, start, stop, slot = heapq.heappop(leaves)
            middle, planes.thresholds[split] = bisector.split(
                start, stop, planes.anchors[split], planes.normals[split]
            )
            places[split], inertias[split] = middle, -negated
            if split:
                slots[slot] = split
            for side, (first, last) in enumerate([(start, middle), (middle, stop)]):
                # Tallest first. Single rows come after equal ones, which can still be split.
                key = max(negated, -bisector.inertia(first, last)) if last - first > 1 else 1
                heapq.heappush(leaves, (key, first, last, 2 * split + side))
            crew.report(split / n_clusters)

    labels = np.zeros(n, np.int32)
    leaves.sort(key=lambda leaf: order[leaf[1]])
    for label, (_, start, stop, slot) in enumerate(leaves if n_clusters > 1 else []):
        labels[order[start:stop]], slots[slot] = label, ~label
    return TopDown(labels, planes, places, inertias, order, seed)
