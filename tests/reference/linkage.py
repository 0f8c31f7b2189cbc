"""Judges of a linkage matrix that know nothing of how it was made."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist, squareform


def assert_same_tree(found, expected, noise=0.0):
    """The same merges in the same rows, and heights equal to 1e-12 of the tallest."""
    assert_array_equal(found[:, [0, 1, 3]], expected[:, [0, 1, 3]])
    tolerance = 1e-12 * expected[:, 2].max() + noise
    assert_allclose(found[:, 2], expected[:, 2], rtol=0, atol=tolerance)


def assert_always_merges_a_closest_pair(Z, X, method, metric="euclidean"):
    """Redo the merges on the whole matrix. This judges tied data, where many trees are right."""
    assert hierarchy.is_valid_linkage(Z)
    n = len(X)
    D = squareform(pdist(X, metric))
    tolerance = 1e-9 * D.max() + 1e-14
    np.fill_diagonal(D, np.inf)
    row_of, sizes = list(range(n)), np.ones(n)
    for left, right, height, _ in Z:
        x, y = row_of[int(left)], row_of[int(right)]
        assert abs(D[x, y] - height) <= tolerance
        assert height <= D.min() + tolerance
        D[y] = D[:, y] = _update(method, D[x], D[y], D[x, y], sizes[x], sizes[y], sizes)
        D[x] = D[:, x] = D[y, y] = np.inf
        sizes[y] += sizes[x]
        row_of.append(y)


def _update(method, dx, dy, h, nx, ny, ni):
    wx = 0.5 if method in ("weighted", "median") else nx / (nx + ny)
    if method == "complete":
        return np.maximum(dx, dy)
    if method in ("average", "weighted"):
        return wx * dx + (1 - wx) * dy
    if method == "ward":
        return np.sqrt(((ni + nx) * dx**2 + (ni + ny) * dy**2 - ni * h**2) / (ni + nx + ny))
    return np.sqrt(wx * dx**2 + (1 - wx) * dy**2 - wx * (1 - wx) * h**2)


def assert_sampled_merges_are_closest(Z, X, method, rows):
    """For trees too large to redo: at these rows, from the points, no third cluster is nearer."""
    n = len(X)
    for row in rows:
        parent = np.arange(2 * n - 1)
        parent[Z[:row, :2].astype(int)] = n + np.arange(row)[:, None]
        while not np.array_equal(parent, parent[parent]):
            parent = parent[parent]
        clusters, labels, sizes = np.unique(parent[:n], return_inverse=True, return_counts=True)
        x, y = np.searchsorted(clusters, Z[row, :2])
        for own, other in (x, y), (y, x):
            distances = _from_cluster(own, labels, sizes, X, method)
            distances[own] = np.inf
            assert_allclose([distances[other], distances.min()], Z[row, 2], rtol=1e-9)


def _from_cluster(own, labels, sizes, X, method):
    if method in ("ward", "centroid"):
        centres = np.column_stack([np.bincount(labels, column) / sizes for column in X.T])
        weight = 2 * sizes * sizes[own] / (sizes + sizes[own]) if method == "ward" else 1
        return np.sqrt(weight * ((centres - centres[own]) ** 2).sum(axis=1))
    to_points = cdist(X[labels == own], X)
    if method == "average":
        return np.bincount(labels, to_points.mean(axis=0)) / sizes
    farthest = np.zeros(len(sizes))
    np.maximum.at(farthest, labels, to_points.max(axis=0))
    return farthest
