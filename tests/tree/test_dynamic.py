import warnings

import numpy as np
import pytest
from datasets import all_equal, blobs, uneven, uniform
from numpy.testing import assert_array_equal
from reference.dynamic_cut import dynamic_cut
from reference.trees import chain, partition
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform

from hiercluster import ClusterWarning, options
from hiercluster.tree import Tree, _dynamic


def noisy_blobs(n, d):
    return np.vstack([blobs(n - n // 4, d), 50 * uniform(n // 4, d) - 25])


@pytest.mark.parametrize("method", ["single", "average", "complete", "ward"])
@pytest.mark.parametrize("make", [noisy_blobs, uniform, uneven])
def test_the_cut_follows_the_rules(make, method, monkeypatch):
    monkeypatch.setattr(_dynamic, "_BATCH_BYTES", 300)
    y = pdist(make(240, 2))
    Z = linkage(y, method)
    for min_size, deep_split in [(1, 0), (3, 4), (5, 2), (12, 3), (20, 1), (500, 1)]:
        found = Tree(Z).cut_dynamic(y, min_size=min_size, deep_split=deep_split)
        expected = dynamic_cut(Z, squareform(y), min_size, deep_split)
        assert partition(found) == partition(expected)
        assert_array_equal(found == -1, expected == -1)
        sizes = np.bincount(found[found >= 0])
        assert sizes.tolist() == sorted(sizes[sizes >= min_size], reverse=True)


def test_observations_and_either_form_of_distances_agree_on_any_threads():
    X = noisy_blobs(1500, 3)
    y = pdist(X, "minkowski", p=3)
    tree = Tree(linkage(y, "average"))
    expected = tree.cut_dynamic(y)
    assert expected.max() > 3
    assert_array_equal(tree.cut_dynamic(squareform(y), metric="precomputed"), expected)
    for threads in (1, 3):
        with options(threads=threads):
            assert_array_equal(tree.cut_dynamic(X, metric="minkowski", p=3), expected)


@pytest.mark.parametrize("min_size", [1, 20])
@pytest.mark.parametrize("method", ["single", "ward", "centroid"])
def test_equal_points_are_one_cluster(method, min_size):
    X = all_equal(50, 2)
    assert Tree(linkage(X, method)).cut_dynamic(X, min_size).tolist() == [0] * 50


@pytest.mark.parametrize("method", ["single", "average", "ward", "median"])
def test_only_distances_that_are_not_the_trees_draw_a_warning(method):
    X = blobs(60, 3)
    tree = Tree(linkage(X, method).round(3))
    with warnings.catch_warnings(action="error"):
        tree.cut_dynamic(X)
    for y in (2 * X, X[::-1], pdist(X, "cosine")):
        with pytest.warns(ClusterWarning, match="not distances in y"):
            tree.cut_dynamic(y)


@pytest.mark.parametrize(
    ("y", "keywords", "message"),
    [
        (uniform(7, 2), {}, "7 observations, and the tree has 6"),
        (uniform(6, 2), {"deep_split": 5}, "deep_split"),
        (uniform(6, 2), {"min_size": 0}, "min_size"),
        (uniform(6, 2), {"min_size": 2, "metric": lambda a, b: np.nan}, "row 0 and row 1"),
    ],
)
@pytest.mark.filterwarnings("ignore:The tree's heights")
def test_bad_input_is_refused(y, keywords, message):
    with pytest.raises(ValueError, match=message):
        Tree(chain(6)).cut_dynamic(y, **keywords)
