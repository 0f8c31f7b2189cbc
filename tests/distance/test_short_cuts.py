"""The short cuts for small tables, few rows and cells with few values change no bit."""

import numpy as np
import pytest
from datasets import ratings, uniform
from numpy.testing import assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial import distance

import hiercluster as hc
from _hiercluster.metrics.levels import LevelPoints
from _hiercluster.metrics.small import small_cdist, small_pdist
from hiercluster._threads import start_crew
from hiercluster.distance._metrics import METRICS
from hiercluster.distance._prepared import prepare

PLAIN = [name for name, metric in METRICS.items() if metric.formula]


@pytest.mark.parametrize("metric", PLAIN)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    ("m", "n", "d"),
    [(1, 1, 1), (5, 70, 9), (70, 2, 19), (17, 24, 16), (40, 30, 7), (2, 9001, 33), (61, 9, 2051)],
)
def test_small_tables_give_the_general_result(metric, dtype, m, n, d):
    A, B = (1 + 99 * uniform(m, d, 1)).astype(dtype), uniform(n, d, 2)
    formula = METRICS[metric].formula
    general = hc.distance.cdist(A, B, metric, out=np.empty((m, n)))
    assert_array_equal(small_cdist(A, B, formula, start_crew), general, strict=True)
    general = hc.distance.pdist(A, metric, out=np.empty(m * (m - 1) // 2))
    assert_array_equal(small_pdist(A, formula, start_crew), general, strict=True)


@pytest.mark.parametrize("convert", [np.asfortranarray, np.uint8, lambda X: X.astype(">f8")])
def test_small_tables_in_other_forms_are_copied(convert):
    X = ratings(9, 5)
    assert_array_equal(small_pdist(convert(X), "Cityblock", start_crew), distance.pdist(X, "cb"))


@pytest.mark.parametrize(
    "spoil",
    [
        np.ravel,
        np.ma.masked_array,
        lambda X: X[:, :0],
        lambda X: X[:0],
        lambda X: X.astype(complex),
        lambda X: X * 1e200,
        lambda X: X * 1e-200,
        lambda X: X * [1, np.nan, 1],
        lambda X: X * [1, np.inf, 1],
        lambda X: X * (np.arange(len(X)) != len(X) - 1)[:, None],
    ],
)
@pytest.mark.parametrize("n", [4, 40])
def test_tables_that_need_care_are_left_to_the_general_path(spoil, n):
    X = uniform(n, 3)
    assert small_pdist(spoil(X), "Cosine", start_crew) is None
    assert small_cdist(X, spoil(X), "Cosine", start_crew) is None
    assert small_cdist(spoil(X), X, "Cosine", start_crew) is None


@pytest.mark.parametrize("p", [0.5, 1.5, 3, 30])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_tabulated_powers_keep_scipys_bits(p, dtype):
    X = (ratings(150, 4) / 10).astype(dtype)
    others = uniform(70, 4).round(1)
    assert isinstance(prepare(X, "minkowski", p=p).points, LevelPoints)
    expected = distance.pdist(X.astype(float), "minkowski", p=p)
    assert_array_equal(hc.distance.pdist(X, "minkowski", p=p), expected)
    assert_array_equal(
        hc.distance.cdist(X, others, "minkowski", p=p), distance.cdist(X, others, "minkowski", p=p)
    )
    for method in ("single", "average"):
        Z = hc.linkage(X, method, "minkowski", p=p)
        assert_array_equal(Z, hierarchy.linkage(expected, method))


@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_powers_out_of_range_are_not_tabulated(unit):
    X = ratings(60, 4)
    scaled = hc.distance.pdist(X * unit, "minkowski", p=20.5)
    np.testing.assert_allclose(scaled / unit, distance.pdist(X, "minkowski", p=20.5), rtol=1e-12)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock"])
@pytest.mark.parametrize(("n", "d"), [(2, 6000), (7, 2000), (150, 80)])
def test_single_linkage_of_few_wide_rows_is_scipys(metric, n, d):
    X = ratings(n, d)
    assert_array_equal(hc.linkage(X, "single", metric), hierarchy.linkage(X, "single", metric))


def test_few_wide_rows_still_name_an_undefined_pair():
    X = uniform(9, 2000)
    X[3, ::2] = X[5, 1::2] = np.nan
    with pytest.raises(ValueError, match="row 3 and row 5"):
        hc.linkage(X, "single", "nan_euclidean")
    with pytest.raises(ValueError, match="row 3 and row 5"):
        hc.silhouette(X, np.arange(9) % 2, metric="nan_euclidean")


def test_silhouettes_of_few_wide_rows_do_not_depend_on_storing_them(monkeypatch):
    X, labels = uniform(140, 2000), np.arange(140) % 3
    from_stored = hc.silhouette_samples(X, labels)
    monkeypatch.setattr("hiercluster.distance._groups._FEW_POINTS", 0)
    assert_array_equal(hc.silhouette_samples(X, labels), from_stored)
