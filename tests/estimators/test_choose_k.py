import dask.array as da
import numpy as np
import pandas as pd
import pytest
from datasets import blobs, far_from_origin, uniform
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_score
from sklearn.pipeline import make_pipeline

import hiercluster as hc

MODELS = [
    hc.AgglomerativeClustering(),
    hc.AgglomerativeClustering(None, distance_threshold=1, linkage="centroid"),
    hc.DivisiveClustering(method="diana"),
    hc.DivisiveClustering(random_state=0),
    hc.KMeans(random_state=0),
]


def labels_for(model, X, k):
    params = model.get_params() | {"n_clusters": k}
    params.pop("distance_threshold", None)
    return type(model)(**params).fit_predict(X)


def inertia_of(X, labels):
    return sum((labels == c).sum() * X[labels == c].var(axis=0).sum() for c in set(labels))


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_scores_are_those_of_separate_fits(model):
    X = np.tile(8 * np.eye(5), (40, 1)) + uniform(200, 5)
    choice = hc.choose_k(X, model)
    fits = [labels_for(model, X, k) for k in range(1, 11)]
    assert_array_equal(choice.k, range(1, 11))
    assert_allclose(choice.inertia, [inertia_of(X, labels) for labels in fits])
    assert_allclose(choice.distortion, choice.inertia / 200)
    assert_allclose(choice.silhouette, [np.nan, *(silhouette_score(X, c) for c in fits[1:])])
    assert choice.picks["elbow"] == choice.picks["silhouette"] == 5
    assert (choice.height_gap is None) == ("gap" not in choice.picks) == hasattr(model, "n_init")
    assert not hasattr(model, "labels_")


def test_the_gap_rule_is_the_automatic_cut():
    table = load_wine(as_frame=True).data
    model = hc.AgglomerativeClustering("auto", scale="standard")
    choice = hc.choose_k(table, model)
    assert choice.picks == dict.fromkeys(["elbow", "silhouette", "gap"], 3)
    assert model.fit(table).n_clusters_ == 3
    assert_allclose(choice.height_gap, [np.nan, *-np.diff(model.distances_[:-11:-1])])
    assert choice.inertia[0] == pytest.approx(table.size)


def test_other_metrics_give_the_dispersion():
    X = blobs(80, 3)
    model = hc.AgglomerativeClustering(linkage="average", metric="sqeuclidean")
    expected = [inertia_of(X, labels_for(model, X, k)) for k in range(1, 11)]
    assert_allclose(hc.choose_k(X, model).inertia, expected)
    model.set_params(metric="precomputed")
    assert_allclose(hc.choose_k(pdist(X, "sqeuclidean"), model).inertia, expected)


@pytest.mark.parametrize("model", [MODELS[0], MODELS[2]], ids=repr)
@pytest.mark.parametrize("form", [sparse.csr_array, pd.DataFrame, da.from_array])
def test_forms_of_a_table(model, form):
    X = blobs(80, 3)
    found, expected = (hc.choose_k(table, model, sample_size=50) for table in (form(X), X))
    assert_allclose(found.inertia, expected.inertia)
    assert_allclose(found.silhouette, expected.silhouette)


def test_inertia_is_exact_far_from_the_origin():
    X = far_from_origin(100, 2)
    heights = hc.linkage(X, "ward")[:, 2]
    assert_allclose(hc.choose_k(X).inertia, np.cumsum(heights**2 / 2)[:-11:-1], rtol=1e-6)


@pytest.mark.parametrize("model", [MODELS[0], MODELS[-1]], ids=repr)
def test_a_sample_changes_only_the_silhouette_and_little(model):
    X = blobs(1500, 4, centres=4)
    whole, sampled = (hc.choose_k(X, model, range(2, 6), sample_size=s) for s in (None, 500))
    assert_allclose(sampled.inertia, whole.inertia)
    assert_allclose(sampled.silhouette, whole.silhouette, atol=0.03)
    assert "sample of 500" in str(sampled)


def test_the_table():
    assert str(hc.choose_k([[0], [2], [20], [22]], k=[3, 1, 2, 2, 9, 4])).splitlines() == [
        "k  inertia  distortion  silhouette  height_gap  picked by",
        "1    404.0       101.0           -           -",
        "2      4.0         1.0      0.8997       26.28  elbow, silhouette, gap",
        "3      2.0         0.5      0.4472        0.00",
        "4      0.0         0.0           -           -",
    ]


def test_rules_with_nothing_to_go_on_pick_nothing():
    assert hc.choose_k(uniform(9, 2), k=[1]).picks == {}
    assert hc.choose_k(np.ones((9, 2))).picks == {}


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"k": 5}, TypeError, "range"),
        ({"k": [0, 1]}, ValueError, "at least 1"),
        ({"k": [20]}, ValueError, "from 1 to 9"),
        ({"model": hc.KMeans}, TypeError, "instance"),
    ],
)
def test_bad_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        hc.choose_k(uniform(9, 2), **arguments)


@pytest.mark.parametrize("model", MODELS)
def test_a_pipeline_is_scored_on_what_its_last_step_sees(model):
    X, pca = blobs(60, 5), PCA(2)
    found = hc.choose_k(X, make_pipeline(pca, model))
    assert_allclose(found.inertia, hc.choose_k(PCA(2).fit_transform(X), model).inertia)
    assert not hasattr(pca, "components_")
