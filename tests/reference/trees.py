"""Trees to test on, and slow, obvious answers to questions about them."""

import itertools

import numpy as np
from datasets import SHAPES
from scipy.cluster import hierarchy

METHODS = "single", "complete", "average", "ward", "centroid", "median"


def sample_trees(n=40, shapes=("uniform", "ratings", "duplicated", "widening_line", "all_equal")):
    """Observations and their trees: balanced and deep, with tied, zero and falling heights."""
    for shape, method in itertools.product(shapes, METHODS):
        X = SHAPES[shape](n, 3)
        yield X, hierarchy.linkage(X, method)


def chain(n):
    """The deepest tree: leaf i joins all earlier leaves at height i."""
    leaf = np.arange(1.0, n)
    Z = np.column_stack([n + leaf - 2, leaf, leaf, leaf + 1])
    Z[0, 0] = 0
    return Z


def random_tree(n, seed=0):
    """A fairly balanced tree of any size, made without distances."""
    rng = np.random.default_rng(seed)
    Z, sizes = np.empty((n - 1, 4)), np.ones(2 * n - 1)
    live, done = np.arange(n), 0
    while len(live) > 1:
        live, count = rng.permutation(live), max(len(live) // 3, 1)
        pairs, new = np.sort(live[: 2 * count].reshape(-1, 2)), n + done + np.arange(count)
        Z[new - n, :2], sizes[new] = pairs, sizes[pairs].sum(axis=1)
        live, done = np.concatenate([live[2 * count :], new]), done + count
    Z[:, 2], Z[:, 3] = np.sort(rng.exponential(size=n - 1)), sizes[n:]
    return Z


def members(Z):
    """Each node's leaves, from left to right."""
    nodes = [[leaf] for leaf in range(len(Z) + 1)]
    for left, right in Z[:, :2].astype(int):
        nodes.append(nodes[left] + nodes[right])
    return nodes


def subtrees(Z):
    return set(map(frozenset, members(Z)))


def partition(labels):
    return {frozenset(np.flatnonzero(labels == label).tolist()) for label in set(labels)}


def path_length(D, leaves):
    return D[leaves[:-1], leaves[1:]].sum()


def shortest_path_by_brute_force(Z, D):
    orders = [[[leaf]] for leaf in range(len(Z) + 1)]
    for left, right in Z[:, :2].astype(int):
        pairs = list(itertools.product(orders[left], orders[right]))
        orders.append([a + b for a, b in pairs] + [b + a for a, b in pairs])
    return min(path_length(D, order) for order in orders[-1])


def shortest_path_by_recurrence(Z, D):
    """Keep, for each node, the shortest path between every two of its leaves."""

    def min_plus(A, B):
        return np.array([(row[:, None] + B).min(axis=0) for row in A])

    leaves, best = members(Z), [np.zeros((1, 1))] * len(D)
    for left, right in Z[:, :2].astype(int):
        across = min_plus(min_plus(best[left], D[np.ix_(leaves[left], leaves[right])]), best[right])
        best.append(np.block([[best[left] + np.inf, across], [across.T, best[right] + np.inf]]))
    return best[-1].min()
