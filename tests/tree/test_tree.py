import io
import pickle

import numpy as np
import pandas as pd
import pytest
from Bio import Phylo
from numpy.testing import assert_allclose, assert_array_equal
from reference.trees import chain, members, partition, random_tree, sample_trees, subtrees
from scipy.cluster import hierarchy as scipy
from scipy.spatial.distance import squareform

from hiercluster import fcluster
from hiercluster.tree import Tree

TREES = [Z for _, Z in sample_trees(30)]


def with_heights(*heights):
    Z = chain(len(heights) + 1)
    Z[:, 2] = heights
    return Tree(Z)


def read_back(tree):
    return Phylo.read(io.StringIO(tree.to_newick()), "newick")


def test_a_cut_into_k_undoes_the_last_rows_even_where_heights_tie_or_fall():
    for Z in TREES:
        tree, nodes = Tree(Z), members(Z)
        for k in range(1, 31):
            tops = set(range(60 - k)) - set(Z[: 30 - k, :2].flat)
            labels = tree.cut(n_clusters=k)
            assert partition(labels) == {frozenset(nodes[top]) for top in tops}
            assert_array_equal(labels, pd.factorize(labels)[0])


def test_rows_out_of_order_are_cut_by_height():
    tree = Tree([[0, 1, 5, 2], [2, 3, 1, 2], [4, 5, 9, 4]])
    assert tree.cut(3).tolist() == [0, 1, 2, 2]
    assert tree.heights.tolist() == [1, 5, 9]


def test_a_cut_by_height_is_fcluster_s():
    for Z in TREES:
        for height in (-np.inf, 0, *Z[::4, 2], np.inf):
            expected = scipy.fcluster(Z, height, "distance")
            assert partition(Tree(Z).cut(height=height)) == partition(expected)


def test_a_cut_by_size_gives_the_largest_subtrees_that_fit():
    for Z in TREES:
        for size in (1, 2, 7, 29, 10**400):
            small = {node for node in subtrees(Z) if len(node) <= size}
            largest = {node for node in small if not any(node < other for other in small)}
            assert partition(Tree(Z).cut(max_size=size)) == largest


@pytest.mark.parametrize(
    ("cut", "message"),
    [
        ({}, "exactly one"),
        ({"n_clusters": 2, "height": 1}, "exactly one"),
        ({"n_clusters": 0}, "at least 1"),
        ({"n_clusters": 6}, "only 5 leaves"),
        ({"n_clusters": 2.5}, "whole number"),
        ({"height": np.nan}, "NaN"),
        ({"max_size": 0}, "at least 1"),
    ],
)
def test_a_bad_cut_is_refused(cut, message):
    with pytest.raises((TypeError, ValueError), match=message):
        Tree(chain(5)).cut(**cut)


@pytest.mark.parametrize(
    ("heights", "expected"),
    [
        ((1, 2, 9, 10), 3),
        ((1, 2, 3, 4), 2),
        ((-9, -3, -2, -1), 4),
        ((1, 8, 2, 9), 4),
        ((1, 2, np.inf, np.inf), 3),
        ((4, 4, 4), 1),
        ((4,), 1),
    ],
)
def test_largest_gap(heights, expected):
    assert with_heights(*heights).largest_gap() == expected


def test_a_tree_is_checked_copied_and_pickled_as_plain_data():
    Z = random_tree(20)
    tree = Tree(Z, pd.Series(range(20), index=range(20, 0, -1)))
    Z[3, 0] = tree.linkage_matrix[3, 0] = -1
    with pytest.raises(ValueError, match="row 3"):
        Tree(Z)
    with pytest.raises(ValueError, match="2 names"):
        Tree(chain(3), ["a", "b"])
    assert b"_hiercluster" not in pickle.dumps(tree)
    copy = pickle.loads(pickle.dumps(tree))
    assert_array_equal(copy.linkage_matrix, random_tree(20))
    assert copy.labels == list(range(20))


def test_newick_keeps_the_order_and_the_distances():
    assert Tree(chain(3), ["a", "b", "c"]).to_newick() == "((a:1.0,b:1.0):1.0,c:2.0);"
    for Z in TREES[:12]:
        parsed = read_back(Tree(Z))
        assert [int(leaf.name) for leaf in parsed.get_terminals()] == members(Z)[-1]
        found = [parsed.distance("0", str(leaf)) for leaf in range(1, 30)]
        assert_allclose(found, 2 * squareform(scipy.cophenet(Z))[0, 1:], atol=1e-12)


def test_biopython_reads_back_awkward_names():
    names = [
        "a b",
        "a_b",
        "it's",
        "two''",
        "(x,y):1;",
        "[z]",
        "",
        " ",
        "é树",
        "1e5",
        "\ttab",
        '"q"',
    ]
    names += ["a\\b c", "end_\\", "a\\'b", "even \\\\", "$x$", ("a", 1), 7, None]
    parsed = read_back(Tree(chain(len(names)), names))
    assert [leaf.name for leaf in parsed.get_terminals()] == list(map(str, names))


def test_names_that_newick_cannot_hold_do_not_break_the_tree():
    parsed = read_back(Tree(chain(3), ["a;\nb", "c d\\", "e f"]))
    assert [leaf.name for leaf in parsed.get_terminals()] == ["a; b", "c d\\ ", "e f"]
    with pytest.raises(ValueError, match="finite heights, and row 1"):
        with_heights(1, np.inf).to_newick()


def test_a_deep_tree_is_cut_and_exported():
    tree = Tree(chain(100_000))
    assert np.bincount(tree.cut(3)).tolist() == [99_998, 1, 1]
    assert tree.to_newick().startswith("(" * 99_999 + "0:1.0,1:1.0):1.0,2:2.0)")


def test_a_tree_stands_in_for_its_linkage_matrix():
    Z = chain(6)
    assert_array_equal(fcluster(Tree(Z), 3, "maxclust"), scipy.fcluster(Z, 3, "maxclust"))
