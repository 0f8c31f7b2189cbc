import dask.array as da
import numpy as np
import pytest
from datasets import SHAPES, blobs, uniform
from numpy.testing import assert_allclose, assert_array_equal
from reference.diana import diana_splits
from scipy.cluster.hierarchy import is_monotonic, is_valid_linkage
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.metrics import adjusted_rand_score

import hiercluster as hc


def diana(X, **params):
    return hc.DivisiveClustering(method="diana", **params).fit(X)


def members_of_nodes(Z):
    nodes = [frozenset([leaf]) for leaf in range(len(Z) + 1)]
    for a, b in Z[:, :2].astype(int):
        nodes.append(nodes[a] | nodes[b])
    return nodes[len(Z) + 1 :]


def assert_is_diana(Z, distances):
    assert is_valid_linkage(Z)
    assert is_monotonic(Z)
    found = {node: h for node, h in zip(members_of_nodes(Z), Z[:, 2], strict=True) if h > 0}
    assert found == pytest.approx(diana_splits(squareform(distances)), rel=1e-12)


@pytest.mark.parametrize("d", [3, 60])
@pytest.mark.parametrize("n", [2, 3, 9, 300])
@pytest.mark.parametrize("shape", ["uniform", "blobs", "uneven", "far_from_origin", "all_equal"])
def test_diana_is_its_definition(shape, n, d):
    X = SHAPES[shape](n, d)
    assert_is_diana(diana(X).linkage_matrix_, pdist(X))


@pytest.mark.parametrize("shape", ["ratings", "binary", "grid"])
def test_diana_gives_ties_to_the_first_row(shape):
    X = SHAPES[shape](200, 5)
    distances = pdist(X, "cityblock")
    assert_is_diana(diana(X, metric="cityblock").linkage_matrix_, distances)
    assert_is_diana(diana(distances, metric="precomputed").linkage_matrix_, distances)


def test_diana_keeps_its_accuracy_once_a_remote_outlier_has_gone():
    X = np.vstack([uniform(100, 2), [1e17, 0]])
    assert_is_diana(diana(X).linkage_matrix_, pdist(X))


@pytest.mark.parametrize(("n", "d"), [(2500, 4), (700, 70)])
def test_diana_does_not_depend_on_threads_or_memory(n, d):
    X = SHAPES["rounded"](n, d)
    expected = diana(X).linkage_matrix_
    for settings in ({"threads": 1}, {"threads": 3}, {"memory": 1e6}):
        with hc.options(**settings):
            assert_array_equal(diana(X).linkage_matrix_, expected)


@pytest.mark.parametrize("d", [2, 60])
def test_diana_names_an_undefined_pair(d):
    X = uniform(20, d)
    X[4, : d // 2] = X[11, d // 2 :] = np.nan
    with pytest.raises(ValueError, match="row 4 and row 11"):
        diana(X, metric="nan_euclidean")


def test_diana_predicts_by_mean_distance():
    X, new = uniform(60, 3), uniform(40, 3, seed=1)
    model = diana(X, n_clusters=5, metric="cityblock")
    means = [cdist(new, X[model.labels_ == c], "cityblock").mean(axis=1) for c in range(5)]
    assert_array_equal(model.predict(new), np.argmin(means, axis=0))


def test_a_two_means_height_is_the_root_of_twice_the_inertia():
    X = blobs(200, 3)
    Z = hc.DivisiveClustering(4, random_state=0).fit(X).linkage_matrix_
    inertias = [len(node) * X[list(node)].var(axis=0).sum() for node in members_of_nodes(Z)]
    assert is_valid_linkage(Z)
    assert is_monotonic(Z)
    assert_allclose(Z[:, 2], np.sqrt(2 * np.array(inertias)))


@pytest.mark.parametrize("params", [{}, {"metric": "cosine"}, {"scale": "robust"}])
@pytest.mark.parametrize("shape", ["blobs", "duplicated", "ratings"])
def test_the_rest_of_the_tree_continues_the_fit(shape, params):
    X = SHAPES[shape](300, 3) + uniform(1, 3)
    X[0] += 0.5
    trees = []
    for k in (1, 2, 9):
        model = hc.DivisiveClustering(k, random_state=0, **params).fit(X)
        assert_array_equal(model.labels_, model.tree_.cut(k))
        assert_array_equal(model.predict(X), model.labels_)
        trees.append(model.linkage_matrix_)
    assert_allclose(trees[0][:, 2], trees[2][:, 2], atol=1e-9)


def test_two_means_on_a_dask_array():
    X = (np.tile([[0, 0], [0, 30], [90, 0], [90, 10]], (500, 1)) + uniform(2000, 2)) * [1, 100]
    local = hc.DivisiveClustering(4, scale="standard", random_state=0).fit(X)
    model = hc.DivisiveClustering(4, scale="standard", random_state=0)
    labels = model.fit_predict(da.from_array(X, (300, 1))).compute()
    assert adjusted_rand_score(labels, local.labels_) == 1
    assert_array_equal(model.predict(X), labels)
    assert_array_equal(model.predict(da.from_array(X, 700)).compute(), labels)
    assert_allclose(model.cluster_centers_, [X[labels == c].mean(axis=0) for c in range(4)])
    assert_array_equal(np.sort(model.medoid_indices_), np.sort(local.medoid_indices_))
    assert_allclose(model.tree_.heights, local.tree_.heights[-3:])


def test_two_means_points_to_diana_for_other_metrics_and_gaps():
    with pytest.raises(ValueError, match="method='diana'"):
        hc.DivisiveClustering(metric="manhattan").fit(uniform(9, 2))
    with pytest.raises(ValueError, match=r"row 1, column 0.*method='diana'"):
        hc.DivisiveClustering().fit([[0, 1], [np.nan, 2], [3, 4]])
