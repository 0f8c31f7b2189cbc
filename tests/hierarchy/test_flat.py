import numpy as np
import pytest
from numpy.testing import assert_array_equal
from reference.trees import chain, partition, sample_trees, subtrees
from scipy.cluster import hierarchy as scipy

from hiercluster import hierarchy as hc

TREES = [Z for _, Z in sample_trees()]


def assert_same(ours, theirs):
    assert_array_equal(ours, theirs, strict=True)


def test_fcluster_numbers_clusters_as_scipy_does():
    for Z in TREES:
        R, tallest = scipy.inconsistent(Z, 3), scipy.maxdists(Z)
        calls = [(t, "distance") for t in (-1, 0, *Z[::7, 2], np.inf)]
        calls += [(k, "maxclust") for k in (1, 2, 2.7, 5, 17, 39, 40, 99)]
        calls += [(t, "inconsistent", d) for t in (0, 0.5**0.5, 1, 1.1547) for d in (1, 2, 4)]
        calls += [(0.9, "inconsistent", 2, R)]
        calls += [(0.8, "monocrit", 2, None, values) for values in (tallest, R[:, 3])]
        calls += [(k, "maxclust_monocrit", 2, None, tallest) for k in (1, 3, 39, 40)]
        for call in calls:
            assert_same(hc.fcluster(Z, *call), scipy.fcluster(Z, *call))


def test_maxclust_monocrit_finds_the_lowest_threshold_in_unsorted_values():
    for Z in TREES:
        R = hc.inconsistent(Z, 3)
        for values in (hc.maxinconsts(Z, R), R[:, 3]):
            cuts = [scipy.fcluster(Z, t, "monocrit", monocrit=values) for t in np.unique(values)]
            for k in (1, 4, 15, 30):
                expected = next(labels for labels in cuts if labels.max() <= k)
                assert_same(hc.fcluster(Z, k, "maxclust_monocrit", monocrit=values), expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((0, "maxclust"), "at least 1"),
        ((np.nan, "distance"), "NaN"),
        ((None, "distance"), "t must be a number"),
        ((2, "maxclusts"), "Did you mean 'maxclust'"),
        ((2, "monocrit"), "needs monocrit"),
        ((2, "monocrit", 2, None, [1, 2]), "2 values, and Z has 5 rows"),
        ((2, "monocrit", 2, None, [1, 2, np.nan, 4, 5]), "position 2"),
        ((2, "inconsistent", 2, np.ones((3, 4))), "3 rows"),
        ((2, "inconsistent", -1), "depth"),
    ],
)
def test_fcluster_names_a_bad_argument(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        hc.fcluster(chain(6), *arguments)


def test_cut_tree_is_scipy_s_on_monotonic_trees_ties_included():
    for Z in filter(scipy.is_monotonic, TREES):
        heights = [{"height": height} for height in Z[::9, 2]]
        for cut in ({}, {"n_clusters": [7, 1, 2.5]}, {"n_clusters": 99}, *heights):
            assert_same(hc.cut_tree(Z, **cut), scipy.cut_tree(Z, **cut))


def test_cut_tree_gives_k_subtrees_even_where_heights_fall():
    assert not all(map(scipy.is_monotonic, TREES))
    for Z in TREES:
        nodes = subtrees(Z)
        for k, labels in enumerate(hc.cut_tree(Z, n_clusters=range(1, 41)).T, 1):
            assert len(partition(labels)) == k
            assert partition(labels) <= nodes
        for height in Z[::5, 2]:
            below = scipy.fcluster(Z, np.nextafter(height, -1), "distance")
            assert partition(hc.cut_tree(Z, height=height)[:, 0]) == partition(below)


def test_cut_tree_checks_its_cuts():
    assert hc.cut_tree(chain(4), n_clusters=[]).shape == (4, 0)
    for cut in ({"n_clusters": 0}, {"height": np.nan}, {"n_clusters": 2, "height": 1}):
        with pytest.raises(ValueError, match=next(iter(cut))):
            hc.cut_tree(chain(4), **cut)
    with pytest.raises(MemoryError, match="would fit"):
        hc.cut_tree(chain(1_000_000))


def test_leaders_are_scipy_s():
    for Z in TREES:
        for k in (1, 2, 6, 40):
            labels = scipy.fcluster(Z, k, "maxclust")
            for ours, theirs in zip(hc.leaders(Z, labels), scipy.leaders(Z, labels), strict=True):
                assert_same(ours, theirs)


def test_leaders_takes_any_integer_labels_that_cut_the_tree():
    nodes, labels = hc.leaders(chain(4), [-1, -1, 0, 7])
    assert (nodes.tolist(), labels.tolist()) == ([4, 2, 3], [-1, 0, 7])
    with pytest.raises(ValueError, match="labelled 5 is not one subtree"):
        hc.leaders(chain(4), [1, 1, 5, 5])


def test_is_isomorphic_compares_partitions():
    rng = np.random.default_rng(0)
    for a, b in rng.integers(0, 3, (300, 2, 4)):
        for renamed in (b, b * -100, b / 2, b.astype(str)):
            assert hc.is_isomorphic(a, renamed) == (partition(a) == partition(b))
