import numpy as np
import pytest
from datasets import blobs
from numpy.testing import assert_array_equal
from reference import trees
from scipy.cluster import hierarchy as scipy
from scipy.spatial.distance import pdist, squareform

from hiercluster import hierarchy as hc
from hiercluster import options


def ordered_length(Z, y):
    ordered = hc.optimal_leaf_ordering(Z, y)
    assert_array_equal(np.sort(ordered[:, :2]), np.sort(Z[:, :2]))
    assert_array_equal(ordered[:, 2:], Z[:, 2:])
    return trees.path_length(squareform(y), hc.leaves_list(ordered))


@pytest.mark.parametrize("n", [2, 3, 4, 6, 9])
def test_no_other_flips_give_a_shorter_path(n):
    for X, Z in trees.sample_trees(n):
        for y in (pdist(X), -pdist(X)):
            shortest = trees.shortest_path_by_brute_force(Z, squareform(y))
            assert ordered_length(Z, y) == pytest.approx(shortest)


@pytest.mark.parametrize("method", ["single", "ward"])
def test_trees_that_span_several_blocks_are_optimal_on_any_threads(method):
    y = pdist(blobs(620, 4, centres=4))
    Z = scipy.linkage(y, method)
    shortest = trees.shortest_path_by_recurrence(Z, squareform(y))
    assert ordered_length(Z, y) == pytest.approx(shortest, rel=1e-13)
    with options(threads=1):
        alone = hc.optimal_leaf_ordering(Z, y)
    with options(threads=5):
        assert_array_equal(hc.optimal_leaf_ordering(Z, y), alone)


def test_observations_and_square_distances_give_the_same_order():
    X = blobs(40, 3)
    y = pdist(X, "cityblock")
    Z = scipy.linkage(y, "average")
    expected = hc.optimal_leaf_ordering(Z, y)
    assert_array_equal(hc.optimal_leaf_ordering(Z, X, "cityblock"), expected)
    assert_array_equal(hc.optimal_leaf_ordering(Z, squareform(y), "precomputed"), expected)
    with pytest.raises(ValueError, match="row 0 and row 1"):
        hc.optimal_leaf_ordering(Z, X, lambda a, b: np.nan)


def test_ties_keep_the_order():
    Z = trees.random_tree(50)
    assert_array_equal(hc.optimal_leaf_ordering(Z, np.ones(50 * 49 // 2)), Z)


@pytest.mark.parametrize(
    ("y", "message"),
    [([1.0] * 10, "5 observations"), ([1, 2, np.nan, 4, 5, 6], "NaN"), ([1e308] * 6, "overflow")],
)
def test_bad_distances_are_refused(y, message):
    with pytest.raises(ValueError, match=message):
        hc.optimal_leaf_ordering(trees.chain(4), y)
