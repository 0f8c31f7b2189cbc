"""What `linkage` accepts, and how it refuses the rest."""

import dask.array as da
import numpy as np
import pandas as pd
import polars as pl
import pytest
from datasets import ratings, uniform
from numpy.testing import assert_allclose, assert_array_equal
from reference.scipy_bits import scipy_linkage
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

import hiercluster as hc

METHODS = ["single", "complete", "average", "weighted", "ward", "centroid", "median"]
FORMS = {
    "list": lambda a: a.tolist(),
    "int8": lambda a: a.astype(np.int8),
    "uint64": lambda a: a.astype(np.uint64),
    "float16": lambda a: a.astype(np.float16),
    "float32": lambda a: a.astype(np.float32),
    "longdouble": lambda a: a.astype(np.longdouble),
    "big-endian": lambda a: a.astype(">f8"),
    "objects": lambda a: a.astype(object),
    "fortran": np.asfortranarray,
    "strided": lambda a: a.repeat(2, axis=0)[::2],
    "reversed": lambda a: a[::-1].copy()[::-1],
    "unaligned": lambda a: np.frombuffer(b"0" + a.tobytes(), offset=1).reshape(a.shape),
    "read-only": lambda a: np.broadcast_to(a, a.shape),
    "nothing masked": np.ma.masked_invalid,
    "pandas": lambda a: pd.DataFrame(a) if a.ndim == 2 else pd.Series(a),
    "nullable": lambda a: (pd.DataFrame(a) if a.ndim == 2 else pd.Series(a)).astype("Int64"),
    "polars": lambda a: pl.DataFrame(a, orient="row") if a.ndim == 2 else pl.Series(a),
    "dask": lambda a: da.from_array(a, chunks=200),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("method", ["single", "average", "ward"])
def test_any_form_of_the_data_gives_the_same_tree(form, method):
    X = ratings(300, 3)
    y = pdist(X[:40], "cityblock")
    for data, metric in (X, "euclidean"), (y, "euclidean"), (squareform(y), "precomputed"):
        original = data.copy()
        found = hc.linkage(FORMS[form](data), method, metric)
        assert_array_equal(found, hc.linkage(original, method, metric))
        assert_array_equal(data, original)


@pytest.mark.parametrize("method", METHODS)
def test_shorthands(method):
    y = pdist(uniform(20, 2))
    assert_array_equal(getattr(hc, method)(y), hierarchy.linkage(y, method))


def test_metrics_take_their_keywords_and_may_be_functions():
    X = uniform(30, 3)
    expected = hierarchy.linkage(pdist(X, "minkowski", p=3), "average")
    assert_allclose(hc.linkage(X, "average", "minkowski", p=3), expected)
    assert_allclose(hc.linkage(X, "average", lambda a, b: np.linalg.norm(a - b, 3)), expected)


def test_optimal_ordering_from_every_form():
    X = uniform(30, 2)
    y = pdist(X)
    expected = hc.optimal_leaf_ordering(hc.linkage(y, "average"), y)
    for data, metric in (X, "euclidean"), (y, "euclidean"), (squareform(y), "precomputed"):
        assert_array_equal(hc.linkage(data, "average", metric, optimal_ordering=True), expected)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("order", "CF")
def test_round_off_in_a_square_matrix_is_accepted(dtype, order):
    D = np.asarray(1 - np.corrcoef(uniform(150, 9), dtype=dtype), order=order)
    assert (D.T != D).any()
    expected = hierarchy.linkage(squareform(D, checks=False).astype(float), "average")
    assert_array_equal(hc.linkage(D, "average", "precomputed"), expected)


@pytest.mark.parametrize("method", METHODS)
def test_round_off_below_zero_counts_as_zero(method):
    for y in [-2e-16, 0.5, 0.5], [-1e-7, 0.5, 0.75], [-(2.0**-52), 0, 2.0**-53]:
        assert_array_equal(hc.linkage(y, method), hierarchy.linkage(np.maximum(y, 0), method))


@pytest.mark.parametrize("method", METHODS[:4])
def test_negated_similarities_are_taken_as_they_are(method):
    y = -uniform(1, 45)[0]
    for distances in y, y * 1e-200, np.where(y < -0.5, y, 1e12):
        assert_array_equal(hc.linkage(distances, method), hierarchy.linkage(distances, method))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("exponent", [-1000, -660, 660, 1015])
def test_extreme_units_only_scale_the_heights(method, exponent):
    y = pdist(uniform(60, 2))
    expected = hierarchy.linkage(y, method) * [1, 1, 2.0**exponent, 1]
    assert_array_equal(hc.linkage(y * 2.0**exponent, method), expected)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n", [60, 600])
def test_gaps_whose_squares_would_vanish_beside_an_outlier(method, n):
    X = uniform(n, 2)
    X[0] = 1e40
    for keywords in {}, {"w": [1, 2]}:
        expected = hc.linkage(X, method, **keywords) * [1, 1, 2.0**-560, 1]
        assert_array_equal(hc.linkage(X * 2.0**-560, method, **keywords), expected)


def test_heights_that_overflow_are_refused():
    with pytest.raises(ValueError, match="too large"):
        hc.linkage(pdist(np.repeat([[0.0], [1.0]], 30, axis=0)) * 1e308, "ward")


def changed(array, index, value):
    array = array.astype(object if isinstance(value, str) else float)
    array[index] = value
    return array


X = uniform(8, 3)
Y = pdist(X)
D = squareform(Y)
FRAME = pd.DataFrame(X, list("abcdefgh"), ["age", "height", "mass"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((changed(X, (5, 2), np.nan),), r"NaN\) at row 5, column 2"),
        ((changed(X, (5, 2), np.inf),), "infinite value at row 5, column 2"),
        ((changed(X, (5, 2), "n/a"),), r"text \('n/a'\) at row 5, column 2"),
        ((FRAME.replace(X[5, 2], np.nan),), r"row 5 \('f'\), column 2 \('mass'\)"),
        ((np.ma.masked_equal(X, X[5, 2]),), "masked.* row 5, column 2"),
        ((np.ma.masked_equal(Y, Y[9]),), "masked.* position 9"),
        ((changed(Y, 9, np.nan),), r"NaN\) at position 9, between observations 1 and 4"),
        ((changed(Y, 27, -np.inf),), "infinite.* observations 6 and 7"),
        ((changed(Y, 7, -0.5), "ward"), r"negative one \(-0.5\).* observations 1 and 2"),
        ((changed(Y, 0, -0.5), "median"), "negative.* observations 0 and 1"),
        ((Y[:-1],), "length 27: 7 observations have 21 pairs, and 8 have 28"),
        (([],), "at least 2"),
        ((X[:1],), "at least 2 observations"),
        ((X[:, :0],), "0 feature"),
        ((X[None],), "2-dimensional"),
        (([[1, 2], [3]],), "row 1 has 1 values"),
        ((X + 1j,), "Complex"),
        ((changed(X, 3, 0), "average", "cosine"), "row 3"),
        ((changed(X, 3, 0.1), "average", "correlation"), "row 3"),
        ((X * 1e200, "ward"), "too large|overflow|escale"),
        ((X, "wards"), "Did you mean 'ward'"),
        ((X, "average", "euclidian"), "Did you mean 'euclidean'"),
        ((X, "ward", "cosine"), "Euclidean, not cosine"),
        ((X, "average", "precomputed"), r"square matrix.* \(8, 3\)"),
        ((changed(D, (6, 2), 9), "average", "precomputed"), "symmetric.* row 2, column 6"),
        ((changed(D, (4, 4), 1), "average", "precomputed"), "diagonal.* row 4"),
        ((changed(D, (6, 2), np.nan), "single", "precomputed"), "NaN.* row 6, column 2"),
        ((X, "average", lambda a, b: np.nan if b[0] == X[6, 0] else 1), "and row 6 is undefined"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        hc.linkage(*arguments)


@pytest.mark.parametrize("d", [4, 400])
def test_a_pair_with_nothing_in_common_is_named(d):
    table = uniform(40, d)
    table[7, ::2] = table[30, 1::2] = np.nan
    with pytest.raises(ValueError, match="row 7 and row 30"):
        hc.linkage(table, "complete", "nan_euclidean")


def test_a_square_matrix_as_observations_warns():
    with pytest.warns(hc.ClusterWarning, match="precomputed") as caught:
        Z = hc.linkage(D, "average")
    assert caught[0].filename == __file__
    assert_array_equal(Z, scipy_linkage(D, "average"))


def test_a_dask_array_too_large_for_one_machine_says_so():
    with pytest.raises(MemoryError, match=r"one machine.* would fit"):
        hc.linkage(da.zeros((10**11, 50), chunks=(10**9, 50)), "ward")
