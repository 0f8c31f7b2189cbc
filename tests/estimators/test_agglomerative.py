import numpy as np
import pandas as pd
import pytest
from datasets import SHAPES, blobs, uniform
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn import cluster
from sklearn.datasets import load_wine
from sklearn.metrics import adjusted_rand_score, pairwise_distances
from sklearn.metrics.pairwise import cosine_distances
from sklearn.neighbors import kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import hiercluster as hc

SHARED = ["ward", "complete", "average", "single"]
LINKAGES = [*SHARED, "weighted", "centroid", "median"]
CUTS = [{"n_clusters": k} for k in (1, 2, 7, 110, 150)]
CUTS += [{"n_clusters": None, "distance_threshold": t} for t in (0, 0.3, 1, 2, 1e9)]


def assert_as_sklearn(X, **params):
    ours = hc.AgglomerativeClustering(**params).fit(X)
    theirs = cluster.AgglomerativeClustering(compute_distances=True, **params).fit(X)
    n_merges = len(theirs.children_)
    assert_array_equal(ours.labels_, theirs.labels_)
    assert_array_equal(ours.children_[:n_merges], theirs.children_)
    assert_allclose(ours.distances_[:n_merges], theirs.distances_[:n_merges], atol=1e-12)
    for name in ("n_clusters_", "n_leaves_", "n_connected_components_", "n_features_in_"):
        assert getattr(ours, name) == getattr(theirs, name)


@pytest.mark.parametrize("linkage", SHARED)
@pytest.mark.parametrize("shape", ["uniform", "blobs", "ratings", "duplicated"])
def test_labels_are_numbered_as_by_sklearn(shape, linkage):
    for cut in CUTS:
        assert_as_sklearn(SHAPES[shape](150, 3), linkage=linkage, **cut)


@pytest.mark.parametrize("d", [2, 30])
def test_single_linkage_is_numbered_as_by_sklearn_on_every_engine(d):
    assert_as_sklearn(uniform(3000, d), linkage="single", n_clusters=40)


@pytest.mark.parametrize("linkage", SHARED[1:])
@pytest.mark.parametrize("metric", ["manhattan", "cosine", "l2", "precomputed", cosine_distances])
def test_metrics_as_in_sklearn(metric, linkage):
    X = uniform(60, 4)
    X = pairwise_distances(X) if metric == "precomputed" else X
    assert_as_sklearn(X, linkage=linkage, metric=metric, n_clusters=9)


@pytest.mark.parametrize("linkage", SHARED)
def test_connectivity_as_in_sklearn(linkage):
    X = uniform(150, 3)
    graph = kneighbors_graph(X, 6)
    for cut in [*CUTS[:-1], {"n_clusters": 7, "compute_full_tree": False}]:
        if cut["n_clusters"] != 150:  # scikit-learn fails there.
            assert_as_sklearn(X, linkage=linkage, connectivity=graph, **cut)
    assert_as_sklearn(X, linkage=linkage, connectivity=lambda rows: kneighbors_graph(rows, 6))


@pytest.mark.parametrize("linkage", LINKAGES)
def test_tree_is_scipys_and_the_labels_are_its_cut(linkage):
    X = blobs(120, 3)
    model = hc.AgglomerativeClustering(17, linkage=linkage).fit(X)
    assert_allclose(model.linkage_matrix_, hierarchy.linkage(X, linkage))
    assert adjusted_rand_score(model.labels_, model.tree_.cut(17)) == 1


@pytest.mark.parametrize("linkage", ["centroid", "median"])
def test_no_cluster_holds_a_merge_at_the_threshold_though_heights_fall(linkage):
    X = [[0, 0], [1, 0], [0.5, 0.9], [9, 9]]
    model = hc.AgglomerativeClustering(None, linkage=linkage, distance_threshold=0.95)
    assert model.fit(X).n_clusters_ == 4


def test_metric_params_and_functions_of_two_rows():
    X = uniform(40, 3)
    expected = hierarchy.average(pdist(X, "minkowski", p=3))
    for metric in ("minkowski", lambda u, v, p: (abs(u - v) ** p).sum() ** (1 / p)):
        model = hc.AgglomerativeClustering(linkage="average", metric=metric, metric_params={"p": 3})
        assert_allclose(model.fit(X).linkage_matrix_, expected)


@pytest.mark.parametrize("linkage", LINKAGES)
def test_threshold_without_the_tree(linkage):
    X, new = blobs(300, 2), blobs(50, 2) + 0.5
    params = {"linkage": linkage, "distance_threshold": 0.3, "scale": "standard"}
    whole = hc.AgglomerativeClustering(None, **params).fit(X)
    quick = hc.AgglomerativeClustering(None, compute_full_tree=False, **params).fit(X)
    renumbered = whole.labels_[np.unique(quick.labels_, return_index=True)[1]]
    assert 1 < quick.n_clusters_ == whole.n_clusters_
    assert_array_equal(renumbered[quick.labels_], whole.labels_)
    assert_array_equal(renumbered[quick.predict(new)], whole.predict(new))
    assert_array_equal(quick.linkage_matrix_, whole.linkage_matrix_)


@pytest.mark.parametrize("full", [True, False])
def test_clusters_do_not_merge_at_the_threshold(full):
    model = hc.AgglomerativeClustering(
        None, linkage="single", distance_threshold=2, compute_full_tree=full
    )
    assert model.fit([[0], [1], [3], [5]]).n_clusters_ == 3


def test_wine_as_a_scaling_pipeline():
    table, cultivars = load_wine(return_X_y=True, as_frame=True)
    model = hc.AgglomerativeClustering("auto", scale="standard").fit(table)
    pipeline = make_pipeline(StandardScaler(), cluster.AgglomerativeClustering(3))
    assert_array_equal(model.labels_, pipeline.fit_predict(table))
    assert adjusted_rand_score(cultivars, model.labels_) > 0.78
    assert_allclose(model.cluster_centers_, table.groupby(model.labels_).mean())


def height_of_joining(X, tree, members, x, linkage):
    """The Lance-Williams distance from x to the subtree that has these members."""
    n = len(X)
    distances, sizes = list(cdist([x], X)[0]), [1] * n
    leaves = [{i} for i in range(n)]
    for a, b, h, size in tree:
        (da, na), (db, nb) = ((distances[int(i)], sizes[int(i)]) for i in (a, b))
        formulas = {
            "single": min(da, db),
            "complete": max(da, db),
            "average": (na * da + nb * db) / size,
            "weighted": (da + db) / 2,
            "ward": abs(((na + 1) * da**2 + (nb + 1) * db**2 - h**2) / (size + 1)) ** 0.5,
            "centroid": abs((na * da**2 + nb * db**2) / size - na * nb * (h / size) ** 2) ** 0.5,
            "median": abs((da**2 + db**2) / 2 - h**2 / 4) ** 0.5,
        }
        distances.append(formulas[linkage])
        sizes.append(size)
        leaves.append(leaves[int(a)] | leaves[int(b)])
    return distances[leaves.index(set(members))]


@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize("k", [1, 6, 25, 30])
def test_predict_follows_the_linkage(linkage, k):
    X, new = uniform(30, 2), uniform(40, 2, seed=1)
    model = hc.AgglomerativeClustering(k, linkage=linkage).fit(X)
    clusters = [np.flatnonzero(model.labels_ == c) for c in range(k)]
    expected = [
        np.argmin([height_of_joining(X, model.linkage_matrix_, c, x, linkage) for c in clusters])
        for x in new[: 240 // k]
    ]
    assert_array_equal(model.predict(new)[: len(expected)], expected)
    forms = [
        ("euclidean", sparse.csr_array(X), sparse.csr_array(new)),
        ("precomputed", squareform(pdist(X)), cdist(new, X)),
        ("precomputed", pdist(X), cdist(new, X)),
        (lambda rows: cdist(rows, rows), X, new),
        (pdist, X, new),
    ]
    for metric, table, rows in forms:
        other = hc.AgglomerativeClustering(k, linkage=linkage, metric=metric).fit(table)
        numbers = model.labels_[np.unique(other.labels_, return_index=True)[1]]
        assert_array_equal(numbers[other.predict(rows)], model.predict(new))


def test_predict_estimates_the_metric_from_the_training_rows():
    X, new = uniform(50, 2) * [1, 100], uniform(30, 2, seed=1) * [5, 20]
    model = hc.AgglomerativeClustering(5, linkage="single", metric="seuclidean").fit(X)
    nearest = cdist(new, X, "seuclidean", V=X.var(axis=0, ddof=1)).argmin(axis=1)
    assert_array_equal(model.predict(new), model.labels_[nearest])


def test_negated_similarities():
    similarities = 1 / (1 + squareform(pdist([[0], [1], [3], [20], [21]])))
    np.fill_diagonal(similarities, 0)
    model = hc.AgglomerativeClustering(linkage="average", metric="precomputed").fit(-similarities)
    assert sorted(model.medoid_indices_) == [1, 3]


def test_a_function_may_take_rows_of_text():
    words = pd.DataFrame({"word": ["cat", "cot", "cut", "dog", "dig"]})
    model = hc.AgglomerativeClustering(
        linkage="average", metric=lambda u, v: sum(a != b for a, b in zip(*u, *v, strict=True))
    ).fit(words)
    assert_array_equal(model.predict(pd.DataFrame({"word": ["dug", "cit"]})), model.labels_[[3, 0]])
    with pytest.raises(AttributeError, match="medoid_indices_"):
        _ = model.cluster_centers_


@pytest.mark.parametrize(
    ("params", "error", "message"),
    [
        ({"linkage": "wards"}, ValueError, "Did you mean 'ward'"),
        ({"metric": "cosine"}, ValueError, "Euclidean"),
        ({"compute_full_tree": "yes"}, TypeError, "compute_full_tree"),
        ({"connectivity": np.eye(3)}, ValueError, "10 observations"),
    ],
)
def test_bad_parameters(params, error, message):
    with pytest.raises(error, match=message):
        hc.AgglomerativeClustering(**params).fit(uniform(10, 2))
