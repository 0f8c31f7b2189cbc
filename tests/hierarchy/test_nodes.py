import copy
import pickle

import numpy as np
import pytest
from reference.trees import chain, random_tree
from scipy.cluster import hierarchy as scipy

from hiercluster import hierarchy as hc


def describe(nodes):
    return [
        (node.id, node.count, node.dist, node.is_leaf() or (node.left.id, node.right.id))
        for node in nodes
    ]


def test_to_tree_is_scipy_s():
    Z = random_tree(60)
    (root, nodes), (their_root, theirs) = hc.to_tree(Z, rd=True), scipy.to_tree(Z, rd=True)
    assert root is nodes[-1]
    assert describe(nodes) == describe(theirs)
    assert root.pre_order(lambda leaf: -leaf.id) == their_root.pre_order(lambda leaf: -leaf.id)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda tree: pickle.loads(pickle.dumps(tree))])
@pytest.mark.parametrize("make", [chain, random_tree])
def test_copies_of_a_deep_tree_keep_attributes_and_shared_nodes(clone, make):
    root, nodes = hc.to_tree(make(2**13 - 1), rd=True)
    nodes[0].name = "first"
    new_root, new_nodes = clone((root, nodes))
    assert describe(new_nodes) == describe(nodes)
    assert new_root is new_nodes[-1]
    assert new_root.left is new_nodes[root.left.id]
    assert vars(new_root).keys() == vars(root).keys()
    assert new_nodes[0].name == "first"


def test_a_very_deep_tree_is_walked_and_freed():
    assert hc.to_tree(chain(200_000)).pre_order() == list(range(200_000))


def test_disjoint_set_behaves_as_scipy_s():
    rng = np.random.default_rng(0)
    elements = [*range(40), *"abcdefgh", (1, 2), float("nan")]
    ours, theirs = hc.DisjointSet(elements), scipy.DisjointSet(elements)
    for i, j in rng.integers(len(elements), size=(60, 2)):
        x, y = elements[i], elements[j]
        assert ours.connected(x, y) == theirs.connected(x, y)
        assert ours.merge(x, y) == theirs.merge(x, y)
        assert [ours[e] for e in ours] == [theirs[e] for e in theirs]
        assert (ours.subset(x), ours.subset_size(y)) == (theirs.subset(x), theirs.subset_size(y))
        assert (ours.subsets(), ours.n_subsets) == (theirs.subsets(), theirs.n_subsets)
    ours.add("a")
    assert len(ours) == len(elements)
    assert "z" not in ours
    with pytest.raises(KeyError):
        ours.merge("a", "z")
