import numpy as np
import pandas as pd
import polars as pl
import pytest
from datasets import ratings, uniform
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import distance as scipy_distance

import hiercluster as hc
from hiercluster.distance import cdist, is_valid_dm, num_obs_y, pdist, squareform
from hiercluster.distance._metrics import METRICS
from hiercluster.distance._prepared import prepare

HOLDERS = {
    "list": np.ndarray.tolist,
    "fortran": np.asfortranarray,
    "strided": lambda X: X.repeat(2, axis=1)[:, ::2],
    "read-only": lambda X: np.broadcast_to(X, X.shape),
    "big-endian": lambda X: X.astype(">f8"),
    "float16": lambda X: X.astype(np.float16),
    "uint8": lambda X: X.astype(np.uint8),
    "object": lambda X: X.astype(object),
    "unmasked": np.ma.masked_invalid,
    "pandas": pd.DataFrame,
    "nullable": lambda X: pd.DataFrame(X).astype("Int64"),
    "polars": lambda X: pl.DataFrame(X, orient="row"),
}
PLAIN_METRICS = [metric for metric in METRICS if metric != "quadratic"]


@pytest.mark.parametrize("holder", HOLDERS)
def test_data_as_users_hold_it(holder):
    X = ratings(20, 7) - 1
    for metric in PLAIN_METRICS:
        held = HOLDERS[holder](X.copy())
        assert_array_equal(pdist(held, metric), pdist(X, metric), metric)
        assert_array_equal(np.asarray(held, float), X)


@pytest.mark.parametrize("metric", [m for m in PLAIN_METRICS if m != "mahalanobis"])
def test_no_pairs(metric):
    X = uniform(4, 3)
    assert pdist(X[:0], metric).shape == pdist(X[:1], metric).shape == (0,)
    assert cdist(X[:0], X, metric).shape == cdist(X, X[:0], metric).T.shape == (0, 4)


def test_float32_is_not_copied():
    X = uniform(10, 3).astype(np.float32)
    assert prepare(X, "correlation", strict=True).data is X


def test_a_function_sees_each_pair_once_and_in_order():
    calls = []

    def record(x, y, bonus):
        calls.append((x[0], y[0]))
        return len(calls) + bonus

    words = np.array([[letter] for letter in "abcdefghij"])
    assert_array_equal(pdist(words, record, bonus=0.5), np.arange(1.5, 46))
    assert calls == [(a, b) for a in "abcdefghij" for b in "abcdefghij" if a < b]


def test_cdist_keeps_a_function_s_arguments_in_order():
    X = uniform(50, 1)
    assert_array_equal(cdist(X, X[:2], lambda x, y: x[0] - y[0]), X - X[:2].T)


def test_a_function_s_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        hc.silhouette(uniform(200, 2), np.arange(200) % 2, metric=lambda x, y: 1 / 0)


def test_out_may_overlap_the_input():
    X = uniform(80, 80)
    expected = cdist(X, X)
    assert_array_equal(cdist(X, X, out=X), expected)
    expected = pdist(X)
    assert_array_equal(pdist(X, out=X.ravel()[: len(expected)]), expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"metric": "euclidian"}, "Did you mean 'euclidean'"),
        ({"metric": 3}, "name or a function"),
        ({"p": 3}, "no keyword 'p'"),
        ({"metric": "minkowski", "p": 0}, "greater than 0"),
        ({"w": [1, 2]}, "each of the 3 columns"),
        ({"w": [1, -2, 1]}, "non-negative"),
        ({"metric": "quadratic"}, "needs the keyword A"),
        ({"metric": "quadratic", "A": np.eye(2)}, "each of the 3 columns"),
        ({"out": np.empty(5)}, "shape"),
        ({"out": np.empty(6, np.float32)}, "float64"),
        ({"out": np.broadcast_to(np.empty(6), 6)}, "writeable"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        pdist(uniform(4, 3), **arguments)


def test_a_matrix_too_large_is_refused():
    with hc.options(memory=1e5), pytest.raises(MemoryError, match="At most 158 rows"):
        pdist(uniform(1000, 2))


@pytest.mark.parametrize(
    ("metric", "row", "message"),
    [
        ("chebyshev", [1, np.nan, 1], r"row 2 \('c'\), column 1 \('y'\).*nan_euclidean"),
        ("euclidean", [1, "?", 1], r"text.*row 2 \('c'\), column 1 \('y'\).*gower"),
        ("nan_euclidean", [np.nan, np.inf, 1], "infinite value at row 2.*column 1"),
        ("nan_euclidean", [np.nan] * 3, "row 2.*only missing"),
        ("nan_correlation", [np.nan, 3, 3], "row 2.*constant"),
        ("euclidean", [1, 1e200, 1], "too large.*row 2.*column 1"),
        ("cosine", [0, 0, 0], "row 2.*all zeros"),
        ("cosine", [1e-200, 0, 0], "row 2.*underflow"),
        ("correlation", [0.1] * 3, "row 2.*constant"),
        ("spearman", [7, 7, 7], "row 2.*constant"),
        ("jensenshannon", [0, 0, 0], "row 2.*all zeros"),
        ("jensenshannon", [1, -1, 1], "negative.*row 2.*column 1"),
        ("chisquare", [1, -1, 1], "negative.*row 2.*column 1"),
    ],
)
def test_a_strict_check_names_the_place(metric, row, message):
    rows = uniform(5, 3).tolist()
    rows[2] = row
    with pytest.raises(ValueError, match=message):
        prepare(pd.DataFrame(rows, list("abcde"), list("xyz")), metric, strict=True)


@pytest.mark.parametrize(
    ("metric", "X", "message"),
    [
        ("braycurtis", [[1, 2], [0, 0], [0, 0]], "row 1 and row 2 are all zeros"),
        ("seuclidean", [[1, 2], [3, 2], [0, 2]], "column 1 is constant"),
        ("euclidean", [[1, 0], [1, 1e-200]], "underflow"),
    ],
)
def test_a_strict_check_of_the_whole_table(metric, X, message):
    with pytest.raises(ValueError, match=message):
        prepare(X, metric, strict=True)


def test_dice_takes_counts_as_sets_in_a_tree():
    Z = hc.linkage([[3, 2, 0], [4, 1, 0], [0, 0, 1], [0, 1, 1]], "average", "dice")
    assert_allclose(Z[:, 2], [0, 1 / 3, 3 / 4])


@pytest.mark.parametrize("dtype", [float, np.float32, np.int16, bool, complex, object])
@pytest.mark.parametrize("n", [2, 9, 530])
def test_squareform_keeps_values_and_dtype(dtype, n):
    y = ratings(n * (n - 1) // 2, 1)[:, 0] - 1
    square = squareform(y.astype(dtype))
    assert square.dtype == dtype
    assert_array_equal(square, scipy_distance.squareform(y).astype(dtype))
    assert_array_equal(squareform(square.T), y.astype(dtype))


def test_faults_of_a_matrix_are_located():
    D = squareform(pdist(uniform(300, 2)))
    D[280, 7] += 1e-3
    assert is_valid_dm(D, tol=2e-3)
    with pytest.raises(ValueError, match="row 7, column 280"):
        squareform(D)
    D[5, 5] = -1
    assert not is_valid_dm(D, tol=2e-3)
    with pytest.raises(ValueError, match="4 observations have 6 pairs, and 5 have 10"):
        num_obs_y(np.zeros(7))
