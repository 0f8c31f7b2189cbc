import numpy as np
import pytest
from datasets import SHAPES

from _hiercluster.neighbors.kdtree import KDTree
from hiercluster import options
from hiercluster._threads import start_crew


def build(X, leaf_size, threads=2):
    with options(threads=threads), start_crew() as crew:
        return KDTree(X, leaf_size, crew)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("n", "d", "leaf_size"), [(1, 1, 2), (7, 1, 2), (300, 5, 9), (9001, 2, 64)]
)
def test_nodes_hold_what_they_claim(shape, n, d, leaf_size):
    X = SHAPES[shape](n, d) - 0.5
    tree = build(X, leaf_size)
    order = np.asarray(tree.order)
    assert np.array_equal(np.sort(order), np.arange(n))
    assert np.array_equal(tree.columns, X[order].T)
    for node in range(1, 2 * tree.n_leaves):
        rows = order[tree.start[node] : tree.stop[node]]
        assert np.array_equal(tree.lower[node], X[rows].min(axis=0))
        assert np.array_equal(tree.upper[node], X[rows].max(axis=0))
        if node >= tree.n_leaves:
            assert min(n, leaf_size // 2) <= len(rows) <= leaf_size
            assert np.all(np.diff(rows) > 0)
        else:
            axis = tree.axis[node]
            assert tree.upper[2 * node, axis] <= tree.split[node] <= tree.lower[2 * node + 1, axis]


def test_tree_ignores_the_thread_count():
    X = SHAPES["ratings"](20_000, 3)
    assert np.array_equal(build(X, 16, threads=1).order, build(X, 16, threads=5).order)
