import pickle

import numpy as np
import pytest
from datasets import SHAPES, blobs
from numpy.testing import assert_allclose, assert_array_equal
from reference.kmeans import inertia, squared_distances
from scipy import sparse
from scipy.cluster import hierarchy
from sklearn.cluster import BisectingKMeans
from sklearn.metrics import adjusted_rand_score

from hiercluster._kmeans.top_down import split_top_down
from hiercluster.tree import Tree


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("form", [np.asarray, np.float32])
def test_heights_come_from_inertias_and_the_labels_are_the_top_of_the_tree(shape, form):
    for n, d, k in [(2, 3, 2), (9, 1, 9), (150, 2, 1), (200, 19, 12)]:
        X = form(SHAPES[shape](n, d))
        top = pickle.loads(pickle.dumps(split_top_down(X, k, 0)))
        Z = top.linkage_matrix(X)
        assert hierarchy.is_valid_linkage(Z)
        assert (np.diff(Z[:, 2]) >= 0).all()
        nodes = hierarchy.to_tree(Z, rd=True)[1][n:]
        expected = [np.sqrt(2 * inertia(X[node.pre_order()].astype(float))) for node in nodes]
        assert_allclose(Z[:, 2], expected, rtol=1e-9)
        assert_array_equal(Tree(Z).cut(n_clusters=k), top.labels)
        if top.inertias.all():
            assert_array_equal(top.planes.predict(X), top.labels)


def test_the_tree_does_not_depend_on_where_the_fit_stopped():
    X = blobs(9000, 12)
    assert_array_equal(*(split_top_down(X, k, 3).linkage_matrix(X) for k in (1, 40)))


def test_a_split_is_2_means():
    X = blobs(3000, 5)
    labels = split_top_down(X, 2, 0).labels
    means = [X[labels == side].mean(axis=0) for side in (0, 1)]
    assert (squared_distances(X, means).argmin(axis=1) == labels).mean() > 0.995


@pytest.mark.parametrize("shape", ["uniform", "blobs"])
def test_the_inertia_is_no_worse_than_scikit_learns(shape):
    ours = theirs = 0
    for seed in range(4):
        X = SHAPES[shape](2000, 6, seed)
        labels = split_top_down(X, 16, seed).labels
        ours += sum(inertia(X[labels == j]) for j in range(16))
        theirs += BisectingKMeans(16, random_state=seed).fit(X).inertia_
    assert ours < 1.005 * theirs


def test_sparse_rows():
    rng = np.random.default_rng(0)
    topics = rng.integers(4, size=300)
    X = np.zeros((300, 1000))
    X[np.arange(300)[:, None], 200 * topics[:, None] + rng.integers(200, size=(300, 30))] = 1
    X[-3:], X[-6:-3] = X[0], X[1]
    topics[-3:], topics[-6:-3] = topics[0], topics[1]
    rows = sparse.csr_array(X)
    top = split_top_down(rows, 4, 0)
    assert adjusted_rand_score(top.labels, topics) > 0.95
    assert_array_equal(top.planes.predict(rows), top.labels)
    assert_array_equal(top.planes.predict(X), top.labels)
    dense = split_top_down(X, 4, 0)
    assert_array_equal(dense.planes.predict(rows), dense.labels)
    Z = top.linkage_matrix(rows)
    nodes = hierarchy.to_tree(Z, rd=True)[1][300:]
    assert_allclose(Z[:, 2], [np.sqrt(2 * inertia(X[node.pre_order()])) for node in nodes])


@pytest.mark.parametrize("X", [sparse.eye_array(2000, format="csr"), sparse.csr_array((2000, 5))])
def test_equidistant_rows_give_a_shallow_tree(X):
    Z = split_top_down(X, 2, 0).linkage_matrix(X)
    assert Z[:, 3].sum() < 2000 * 20


def test_overflow_is_refused():
    with pytest.raises(ValueError, match="too large"):
        split_top_down(blobs(10, 2) * 1e200, 2, 0)
