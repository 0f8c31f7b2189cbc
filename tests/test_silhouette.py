import numpy as np
import pandas as pd
import pytest
from datasets import SHAPES, blobs, uniform
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import metrics

import hiercluster as hc
from hiercluster._silhouette import scores_of_cuts
from hiercluster.distance import pdist, squareform
from hiercluster.distance._metrics import METRICS
from hiercluster.distance._prepared import prepare


def some_labels(n, k):
    return np.random.default_rng(0).integers(k, size=n)


def assert_right(found, distances, labels):
    expected = metrics.silhouette_samples(squareform(distances), labels, metric="precomputed")
    assert_allclose(found, expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("shape", SHAPES)
def test_awkward_data(shape):
    X, labels = SHAPES[shape](150, 3), some_labels(150, 40)
    assert_right(hc.silhouette_samples(X, labels), pdist(X), labels)


@pytest.mark.parametrize("metric", METRICS)
def test_every_metric(metric):
    X, labels = uniform(90, 8).round(1), some_labels(90, 4)
    keywords = {"minkowski": {"p": 3}, "quadratic": {"A": np.eye(8) + 1}}.get(metric, {})
    found = hc.silhouette_samples(X, labels, metric=metric, **keywords)
    assert_right(found, pdist(X, metric, **keywords), labels)


@pytest.mark.parametrize(("n", "k"), [(3, 2), (2100, 3), (2600, 4000)])
def test_sizes_and_stored_distances(n, k):
    X, labels = blobs(n, 2), np.arange(n) % 2 if n == 3 else some_labels(n, k)
    y = pdist(X)
    found = hc.silhouette_samples(X, labels)
    assert_right(found, y, labels)
    for stored in (y, squareform(y)):
        assert_allclose(
            hc.silhouette_samples(stored, labels, metric="precomputed"), found, 0, 1e-12
        )


def test_threads_change_nothing_and_memory_only_round_off():
    X, labels = blobs(1500, 6), some_labels(1500, 5)
    expected = hc.silhouette_samples(X, labels)
    for threads in (1, 5):
        with hc.options(threads=threads):
            assert_array_equal(hc.silhouette_samples(X, labels), expected)
    with hc.options(memory=5e4):
        assert_allclose(hc.silhouette_samples(X, labels), expected, rtol=0, atol=1e-12)


def test_the_parts_far_from_the_origin():
    X = np.array([[0.0], [1.0], [4.0], [6.0], [9.0]]) + 1e10
    result = hc.silhouette(X, pd.Series(["b", "b", "a", "a", "c"], index=[4, 3, 2, 1, 0]))
    assert_array_equal(result.cohesion, [1, 1, 2, 2, 0])
    assert_array_equal(result.separation, [5, 4, 3.5, 3, 4])
    assert_array_equal(result.neighbor, ["a", "a", "b", "c", "a"])
    assert_allclose(result.values, [4 / 5, 3 / 4, 3 / 7, 1 / 3, 0])
    assert result.score == result.values.mean()


def test_a_sample_is_scikit_learn_s():
    X, labels = blobs(300, 3), some_labels(300, 3)
    sampling = {"sample_size": 80, "random_state": 4}
    expected = pytest.approx(metrics.silhouette_score(X, labels, **sampling), abs=1e-12)
    for table in (X, X.tolist(), pd.DataFrame(X)):
        assert hc.silhouette_score(table, labels, **sampling) == expected
    for stored in (pdist(X), squareform(pdist(X))):
        assert hc.silhouette_score(stored, labels, metric="precomputed", **sampling) == expected


def test_all_cuts_of_a_tree_at_once():
    X = blobs(200, 3)
    cuts = list(hc.cut_tree(hc.linkage(X, "ward"), [3, 1, 12, 2, 200]).T)
    expected = [hc.silhouette_score(X, cut) if 0 < cut.max() < 199 else np.nan for cut in cuts]
    assert_allclose(scores_of_cuts(prepare(X, "euclidean"), cuts)[0], expected, rtol=1e-12)


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([0, 0, 0, 0], "Number of labels is 1"),
        ([0, 1, 2, 3], "Number of labels is 4"),
        ([0, 1, 1], "4 rows"),
        ([0, 1, np.nan, 1], "missing.*row 2"),
        (["a", "b", None, "a"], "row 2 has None"),
    ],
)
def test_bad_labels(labels, message):
    with pytest.raises((ValueError, TypeError), match=message):
        hc.silhouette(uniform(4, 2), labels)


def test_bad_distances():
    with pytest.raises(ValueError, match=r"negative.*0 and 2"):
        hc.silhouette([1, -1, 1], [0, 0, 1], metric="precomputed")
    with pytest.raises(ValueError, match=r"row 0 and row 2.*no column"):
        hc.silhouette([[1, np.nan], [1, 2], [np.nan, 1]], [0, 0, 1], metric="nan_euclidean")
    with pytest.raises(ValueError, match="sample_size"):
        hc.silhouette_score(uniform(999, 2), np.arange(999) == 0, sample_size=3, random_state=0)
