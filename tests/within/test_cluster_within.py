import numpy as np
import pytest
from datasets import SHAPES, blobs, uniform
from numpy.testing import assert_array_equal
from reference.scipy_bits import scipy_linkage as linkage
from scipy import sparse
from scipy.cluster.hierarchy import fcluster
from scipy.spatial.distance import pdist, squareform

import hiercluster as hc
from hiercluster._engines.methods import METHODS

ANY_METRIC = ["single", "complete", "average", "weighted"]


def expected(Z, threshold):
    clusters = fcluster(Z, threshold, "distance")
    _, first, inverse = np.unique(clusters, return_index=True, return_inverse=True)
    return first.argsort().argsort()[inverse]


def assert_cuts_agree(X, method, metric="euclidean", given=None):
    """Under single linkage the thresholds are heights themselves; otherwise they lie between."""
    Z = linkage(X, method, metric)
    heights = np.sort(Z[:, 2])
    for share in (0.05, 0.4, 0.8, 0.98):
        k = int(share * (len(heights) - 1))
        exact = method == "single" and given is None
        threshold = heights[k] if exact else heights[k : k + 2].mean()
        labels = hc.cluster_within(X if given is None else given, threshold, method, metric)
        assert_array_equal(labels, expected(Z, threshold))


def near_duplicates(n, d, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n // 3, d))[rng.integers(n // 3, size=n)] + rng.normal(0, 0.03, (n, d))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("n", "d"), [(3, 2), (150, 3), (1500, 2), (700, 70)])
def test_gives_the_cut_of_the_whole_tree(method, n, d):
    assert_cuts_agree(blobs(n, d), method)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("n", "d"), [(1200, 2), (600, 40)])
@pytest.mark.parametrize("metric", ["euclidean", "chebyshev"])
def test_single_is_exact_on_ties(shape, n, d, metric):
    assert_cuts_agree(SHAPES[shape](n, d), "single", metric)


@pytest.mark.parametrize("method", ["single", "average"])
@pytest.mark.parametrize("metric", ["sqeuclidean", "cosine", "correlation"])
def test_near_duplicates(method, metric):
    assert_cuts_agree(near_duplicates(900, 100).astype(np.float32), method, metric)


@pytest.mark.parametrize("metric", ["cityblock", "canberra", "seuclidean", "mahalanobis"])
def test_components_keep_the_parameters_of_the_whole(metric):
    assert_cuts_agree(blobs(700, 4, centres=3), "complete", metric)


@pytest.mark.parametrize("method", ANY_METRIC)
def test_sparse_rows(method):
    X = blobs(500, 30, centres=2) * (uniform(500, 30) < 0.5)
    assert_cuts_agree(X, method, "cosine", given=sparse.csr_array(X))


def test_distances_and_functions():
    X = uniform(60, 3)
    labels = hc.cluster_within(X, 0.4, "average")
    assert_array_equal(hc.cluster_within(pdist(X), 0.4, "average"), labels)
    assert_array_equal(
        hc.cluster_within(squareform(pdist(X)), 0.4, "average", "precomputed"), labels
    )
    assert_array_equal(
        hc.cluster_within(X, 0.4, "average", lambda a, b: np.linalg.norm(a - b)), labels
    )


def test_complete_linkage_on_ties_is_a_valid_partition():
    X = SHAPES["ratings"](600, 5)
    labels, D = hc.cluster_within(X, 1.5, "complete"), squareform(pdist(X))
    widest = np.zeros((labels.max() + 1,) * 2)
    np.maximum.at(widest, (labels[:, None], labels), D)
    assert_array_equal(widest <= 1.5, np.eye(len(widest), dtype=bool))


@pytest.mark.parametrize("method", ANY_METRIC)
@pytest.mark.parametrize(("n", "d", "metric"), [(20_000, 2, "euclidean"), (1000, 50, "cosine")])
def test_extreme_thresholds_stay_in_the_budget(method, n, d, metric):
    X = uniform(n, d)
    with hc.options(memory=2e7):
        for threshold in (5, np.inf):
            assert not hc.cluster_within(X, threshold, method, metric).any()
        for threshold in (0, -1, -np.inf):
            assert_array_equal(hc.cluster_within(X, threshold, method, metric), np.arange(n))


def test_threads_change_nothing():
    X = SHAPES["rounded"](3000, 2)
    with hc.options(threads=1):
        alone = hc.cluster_within(X, 0.3, "average")
    with hc.options(threads=5):
        assert_array_equal(hc.cluster_within(X, 0.3, "average"), alone)


def test_one_row_is_one_cluster():
    assert hc.cluster_within([[1.0, 2.0]], 1).tolist() == [0]


def test_bad_input_is_named():
    X = uniform(9, 2)
    with pytest.raises(ValueError, match=r"threshold.*NaN"):
        hc.cluster_within(X, np.nan)
    with pytest.raises(TypeError, match="threshold"):
        hc.cluster_within(X, "1")
    with pytest.raises(ValueError, match="Did you mean 'average'"):
        hc.cluster_within(X, 1, "averge")
    with pytest.raises(ValueError, match="Euclidean"):
        hc.cluster_within(X, 1, "ward", "cosine")
    X[2, 0] = X[7, 1] = np.nan
    with pytest.raises(ValueError, match="row 2, column 0"):
        hc.cluster_within(X, 1)
    with pytest.raises(ValueError, match="row 2 and row 7"):
        hc.cluster_within(X, 1, metric="nan_euclidean")
