import os
import subprocess
import sys

import numpy as np
import pytest
from datasets import SHAPES, binary, blobs, ratings, rounded, uniform
from numpy.testing import assert_allclose, assert_array_equal
from reference import distances as reference
from reference.scipy_bits import assert_scipy_s_bits
from scipy.spatial import distance as scipy_distance

import _hiercluster
import hiercluster as hc
from hiercluster.distance import cdist, pdist, squareform
from hiercluster.distance._metrics import METRICS

SETS = ["dice", "hamming", "jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule"]
EXACT = ["euclidean", "sqeuclidean", "cityblock", "chebyshev", "cosine", "correlation"]
EXACT += ["braycurtis", "canberra", "hamming", "jaccard"]


def keywords_for(metric, d):
    return {"minkowski": {"p": 2.5}, "quadratic": {"A": np.eye(d) + 0.5}}.get(metric, {})


@pytest.mark.parametrize("metric", EXACT)
@pytest.mark.parametrize(("n", "d"), [(2, 2), (7, 3), (8, 5), (65, 128), (97, 259), (600, 4)])
def test_scipy_s_bits_at_the_edges_of_tiles(metric, n, d):
    X, Y = blobs(n, d), rounded(35, d, seed=1)
    assert_scipy_s_bits(pdist(X, metric), scipy_distance.pdist(X, metric))
    assert_scipy_s_bits(cdist(X, Y, metric), scipy_distance.cdist(X, Y, metric))


@pytest.mark.parametrize("shape", SHAPES)
def test_scipy_s_bits_on_awkward_data(shape):
    X = SHAPES[shape](70, 21)
    for metric in EXACT:
        assert_scipy_s_bits(pdist(X, metric), scipy_distance.pdist(X, metric))


@pytest.mark.parametrize(("m", "n", "d"), [(1, 3000, 40), (3000, 3, 40), (70, 90, 1100)])
def test_thin_and_wide_tables(m, n, d):
    X, Y = uniform(m, d), uniform(n, d, seed=1)
    assert_scipy_s_bits(cdist(X, Y), scipy_distance.cdist(X, Y))
    assert_scipy_s_bits(pdist(Y[:200]), scipy_distance.pdist(Y[:200]))


@pytest.mark.parametrize("metric", SETS)
@pytest.mark.parametrize("d", [20, 64, 200])
def test_boolean_metrics(metric, d):
    X = binary(70, d).astype(bool)
    assert_scipy_s_bits(pdist(X, metric), scipy_distance.pdist(X, metric))
    assert_scipy_s_bits(cdist(X[:3] * 1.0, X, metric), scipy_distance.cdist(X[:3], X, metric))


@pytest.mark.parametrize("metric", ["dice", "jaccard", "sokalsneath"])
def test_two_empty_sets_are_equal(metric):
    assert_array_equal(pdist([[0, 0], [0, 0], [1, 0]], metric), [0, 1, 1])


@pytest.mark.parametrize("metric", sorted({*EXACT, *SETS, "minkowski"}))
def test_weights(metric):
    X = binary(40, 30) if metric in SETS else blobs(40, 30)
    keywords = {"w": uniform(1, 30)[0].round(1), **keywords_for(metric, 30)}
    assert 0 in keywords["w"]
    expected = scipy_distance.pdist(X, metric, **keywords)
    assert_allclose(pdist(X, metric, **keywords), expected, rtol=1e-13, atol=1e-15)


@pytest.mark.parametrize("p", [0.3, 1, 1.5, 2, 3, 4, 7, 12.5, np.inf])
def test_minkowski_has_scipy_s_bits_where_distances_tie(p):
    for X in (ratings(50, 9), rounded(50, 9)):
        assert_scipy_s_bits(pdist(X, "minkowski", p=p), scipy_distance.pdist(X, "minkowski", p=p))
    X = blobs(50, 9) * np.geomspace(1e-8, 1e8, 50)[:, None]
    X[1] = X[0]
    assert_allclose(pdist(X, "minkowski", p=p), scipy_distance.pdist(X, "minkowski", p=p), 1e-13)


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis", "jensenshannon"])
def test_metrics_that_agree_to_round_off(metric):
    X = uniform(80, 6).round(1) * [1, 10, 100, 1e-3, 1, 1]
    assert_allclose(pdist(X, metric), scipy_distance.pdist(X, metric), 1e-12, 1e-13)
    assert_allclose(cdist(X[:9], X[9:], metric), scipy_distance.cdist(X[:9], X[9:], metric), 1e-12)


@pytest.mark.parametrize("metric", ["chisquare", "quadratic", "spearman"])
def test_metrics_that_scipy_lacks(metric):
    X, keywords = ratings(30, 11) - 1, keywords_for(metric, 11)
    expected = scipy_distance.pdist(X, getattr(reference, metric), **keywords)
    assert_allclose(pdist(X, metric, **keywords), expected, rtol=1e-13, atol=1e-15)


@pytest.mark.parametrize("metric", ["nan_euclidean", "nan_correlation"])
@pytest.mark.parametrize("share_missing", [0, 0.1, 0.6])
def test_metrics_that_skip_gaps(metric, share_missing):
    X = ratings(40, 8) / 10 + 1000
    X[uniform(40, 8, seed=1) < share_missing] = np.nan
    X[3, 0] = -1e6
    expected = scipy_distance.pdist(X, getattr(reference, metric))
    assert_allclose(pdist(X, metric), expected, rtol=1e-11, atol=1e-11)


@pytest.mark.parametrize("metric", METRICS)
def test_one_pair_one_answer(metric):
    """Whatever the route, the order of the two, the width of the floats and the threads."""
    X = (uniform(300, 13) + 0.05).round(1).astype(np.float32)
    keywords = keywords_for(metric, 13) | {
        "seuclidean": {"V": np.arange(1, 14)},
        "mahalanobis": {"VI": np.diag(np.arange(1, 14))},
    }.get(metric, {})
    with hc.options(threads=1):
        expected = squareform(pdist(X.astype(float), metric, **keywords))
    with hc.options(threads=5):
        found = cdist(X, X, metric, **keywords)
    np.fill_diagonal(found, 0)
    assert_array_equal(found, expected)
    if metric not in ("gower", "mahalanobis", "quadratic"):  # These look at all rows.
        assert_array_equal(squareform(pdist(X[:7], metric, **keywords)), expected[:7, :7])


DIGEST = """
import zlib, numpy as np, hiercluster as hc
from hiercluster.distance._metrics import METRICS
X = np.random.default_rng(0).random((150, 141))
for metric in METRICS:
    keywords = {"minkowski": {"p": 2.5}, "quadratic": {"A": np.eye(141)}}.get(metric, {})
    for table in (X, X.astype(np.float32), X > 0.5):
        print(metric, zlib.crc32(hc.distance.pdist(table, metric, **keywords)))
print(zlib.crc32(hc.silhouette_samples(X, np.arange(150) % 3)))
"""


@pytest.mark.skipif(len(_hiercluster.available_isas) < 2, reason="one instruction set")
def test_every_instruction_set_gives_the_same_bits():
    digests = {
        subprocess.check_output(
            [sys.executable, "-c", DIGEST], env=os.environ | {"HIERCLUSTER_ISA": isa}
        )
        for isa in _hiercluster.available_isas
    }
    assert len(digests) == 1


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_extreme_units_give_the_right_answer_or_an_error(metric, unit):
    X, keywords = uniform(12, 4) + 0.1, keywords_for(metric, 4)
    if metric in ("dice", "nan_euclidean", "sqeuclidean"):
        with pytest.raises(ValueError, match="Rescale"):
            pdist(X * unit, metric)
        return
    has_units = {"euclidean", "cityblock", "chebyshev", "minkowski", "chisquare", "quadratic"}
    found = pdist(X * unit, metric, **keywords) / (unit if metric in has_units else 1)
    assert_allclose(found, pdist(X, metric, **keywords), rtol=1e-12, atol=1e-14)


def test_tiny_values_beside_ordinary_ones():
    assert_allclose(pdist([[1, 0], [1, 1e-200], [4, 4]]), [1e-200, 5, 5], rtol=1e-15)


@pytest.mark.parametrize("side", [50, 0.02])
def test_minkowski_with_a_large_p(side):
    X = np.repeat([[0, 0], [side, side]], 5, axis=0)
    assert_allclose(cdist(X, X, "minkowski", p=500)[0], [0] * 5 + [side * 2 ** (1 / 500)] * 5)


def test_jensenshannon_of_proportional_rows_is_zero():
    assert pdist(np.outer(np.arange(1, 13), [0.1, 0.2, 0.7, 0.3]), "jensenshannon").max() < 1e-7


def test_mahalanobis_ignores_redundant_columns():
    X = uniform(12, 2)
    padded = np.column_stack([X, X.sum(axis=1), np.full(12, 0.1)])
    assert_allclose(pdist(padded, "mahalanobis"), pdist(X, "mahalanobis"), rtol=1e-9)


@pytest.mark.parametrize("metric", [m for m in METRICS if "nan_" not in m and m != "gower"])
def test_a_row_with_nan_has_no_distances(metric):
    X, keywords = uniform(10, 3), keywords_for(metric, 3)
    X[4, 1] = np.nan
    assert np.isnan(np.delete(squareform(pdist(X, metric, **keywords))[4], 4)).all()
    distances = cdist(X, X, metric, **keywords)
    assert np.isnan([distances[4], distances[:, 4]]).all()


def test_a_constant_row_has_no_correlation():
    distances = pdist([[1, 2, 4], [0.1, 0.1, 0.1], [1, 2, 4]], "correlation")
    assert_allclose(distances, [np.nan, 0, np.nan], atol=1e-15)


def test_aliases():
    X = uniform(9, 3)
    for alias, info in scipy_distance._METRIC_ALIAS.items():
        assert_array_equal(pdist(X, alias.upper()), pdist(X, info.canonical_name))
    for alias, name in [("manhattan", "cityblock"), ("l1", "cityblock"), ("l2", "euclidean")]:
        assert_array_equal(pdist(X, alias), pdist(X, name))
