"""Top-down K-means on a Dask array. All the clusters that are due a split share each pass."""

import heapq
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from _hiercluster.kmeans.rows import Rows, squared_errors
from _hiercluster.linkage.labelling import linkage_matrix
from hiercluster._kmeans import blocks
from hiercluster._kmeans.distributed import DaskData, map_tables
from hiercluster._kmeans.inputs import Centres, Geometry, Labels, dense_rows
from hiercluster._kmeans.top_down import Planes, split_top_down
from hiercluster._threads import start_crew
from hiercluster._validation import Names, is_sparse, require_finite

_SAMPLE = 1024  # Rows of a cluster on which its plane is first placed.
_MOST_PASSES = 20
_TOLERANCE = 1e-3


class DaskTopDown(NamedTuple):
    labels: Any
    planes: Planes
    centres: Centres  # Scaled.
    sizes: NDArray[np.intp]
    linkage_matrix: NDArray[np.float64]  # Its leaves are the clusters.


@dataclass(eq=False)
class _Node:
    mean: Centres
    size: float
    inertia: float
    plane: tuple[Centres, Centres, float] | None = None
    children: tuple["_Node", ...] = ()


def split_dask_top_down(data: DaskData, n_clusters: int, seed: int) -> DaskTopDown:
    root = _Node(data.whole.means[0], data.n, data.whole.inertias[0])
    splits = _tallest_first(root, n_clusters - 1)
    while due := [node for node in splits if not node.children]:
        _place_planes(data, root, splits, due, seed)
        _settle_planes(data, root, splits, due)
        splits = _tallest_first(root, n_clusters - 1)
        data.crew.report(len(splits) / n_clusters)
    if len(splits) < n_clusters - 1:
        raise ValueError(
            f"X has only {len(splits) + 1} distinct rows, which is fewer than n_clusters "
            f"({n_clusters})."
        )
    planes, leaves = _flatten(root, splits)
    first_leaf = {leaf: label for label, leaf in enumerate(leaves)}
    for node in reversed(splits):
        first_leaf[node] = first_leaf[node.children[0]]
    pairs = np.array([[first_leaf[c] for c in node.children] for node in splits[::-1]], np.intp)
    heights = np.sqrt([2 * node.inertia for node in splits[::-1]])
    return DaskTopDown(
        predict_dask(data.X, data.geometry, planes),
        planes,
        np.array([leaf.mean for leaf in leaves]),
        np.array([leaf.size for leaf in leaves], np.intp),
        linkage_matrix(pairs.reshape(-1, 2), heights, False),
    )


def predict_dask(X: Any, geometry: Geometry, planes: Planes) -> Any:
    return map_tables(_predict_table, X, (geometry, planes), np.int32)


def _tallest_first(root: _Node, count: int) -> list[_Node]:
    """The nodes to split, as far as is known. A node whose halves are not known yet counts one."""
    splits: list[_Node] = []
    waiting = [(-root.inertia, 0, root)]
    while waiting and len(splits) < count and waiting[0][0] < 0:
        node = heapq.heappop(waiting)[2]
        splits.append(node)
        for side, child in enumerate(node.children):
            heapq.heappush(waiting, (-child.inertia, 2 * len(splits) + side, child))
    return splits


def _flatten(root: _Node, splits: list[_Node]) -> tuple[Planes, list[_Node]]:
    """The planes of those `splits` that have one, and the leaves below them."""
    numbers = {node: i for i, node in enumerate(node for node in splits if node.children)}
    planes, leaves = Planes.blank(len(numbers), len(root.mean)), [] if numbers else [root]
    for node, i in numbers.items():
        assert node.plane is not None
        planes.anchors[i], planes.normals[i], planes.thresholds[i] = node.plane
        for side, child in enumerate(node.children):
            planes.children[i, side] = numbers.get(child, ~len(leaves))
            leaves += [child] * (child not in numbers)
    return planes, leaves


def _place_planes(
    data: DaskData, root: _Node, splits: list[_Node], due: list[_Node], seed: int
) -> None:
    planes, leaves = _flatten(root, splits)
    strides = {i: int(leaf.size // _SAMPLE) + 1 for i, leaf in enumerate(leaves) if leaf in due}
    means = np.array([leaf.mean for leaf in leaves])
    samples = zip(*data.each(_sample_block, planes, means, strides), strict=True)
    for label, parts in zip(strides, samples, strict=True):
        node = leaves[label]
        anchors, normals, thresholds, _ = split_top_down(
            np.concatenate([means[label : label + 1], *parts]), 2, seed
        ).planes
        node.plane = anchors[0], normals[0], thresholds[0]
        node.children = _Node(node.mean, 0, np.inf), _Node(node.mean, 0, np.inf)


def _settle_planes(data: DaskData, root: _Node, splits: list[_Node], due: list[_Node]) -> None:
    """Lloyd's steps on all the rows. The last pass leaves each plane with its own halves."""
    for passes_left in reversed(range(_MOST_PASSES)):
        planes, leaves = _flatten(root, splits)
        groups = data.groups(_group_block, planes, len(leaves))
        before = [sum(child.inertia for child in node.children) for node in due]
        for leaf, mean, size, inertia in zip(leaves, *groups, strict=True):
            if any(leaf in node.children for node in due):
                leaf.mean, leaf.size, leaf.inertia = mean, size, inertia
        moving = []
        for node, earlier in zip(due, before, strict=True):
            a, b = node.children
            if not (a.size and b.size):  # Its rows differ by no more than round-off.
                node.inertia, node.children = 0, ()
            elif passes_left and earlier - a.inertia - b.inertia > _TOLERANCE * node.inertia:
                node.plane = (a.mean + b.mean) / 2, b.mean - a.mean, 0
                moving.append(node)
            else:
                a.inertia, b.inertia = min(a.inertia, node.inertia), min(b.inertia, node.inertia)
        if not (due := moving):
            return


def _sample_block(
    block: blocks.Block, planes: Planes, means: Centres, strides: dict[int, int]
) -> list[Centres]:
    """Every so many rows of these leaves, and the farthest in case all the rest are equal."""
    labels = planes.predict(block.table)
    with start_crew() as crew:
        errors = squared_errors(Rows(block.table), means, labels, crew)
    samples = []
    for label, stride in strides.items():
        rows = np.flatnonzero(labels == label)
        extreme = rows[errors[rows] == errors[rows].max(initial=0)][:1]
        samples.append(dense_rows(block.table, np.union1d(rows[::stride], extreme)))
    return samples


def _group_block(block: blocks.Block, planes: Planes, n_leaves: int) -> blocks.Groups:
    return blocks.group_by_label(block, planes.predict(block.table), n_leaves)


def _predict_table(table: Any, names: Names, geometry: Geometry, planes: Planes) -> Labels:
    if not is_sparse(table):
        require_finite(table, "X", names)
    return planes.predict(geometry.apply(table, names))
