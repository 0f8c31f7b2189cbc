"""The short cut for small trees changes no bit, and leaves alone whatever needs care."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from datasets import SHAPES, uniform
from numpy.testing import assert_array_equal

import hiercluster as hc
from hiercluster._engines.methods import METHODS
from hiercluster._engines.trees import small_tree
from hiercluster.distance import pdist


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", ["uniform", "ratings", "grid", "all_equal", "uneven"])
def test_small_arrays_give_the_general_result(shape, method):
    metrics = ["l2"] if METHODS[method].is_geometric else ["l2", "cosine", "cityblock"]
    for n, d in (2, 1), (7, 3), (8, 40), (17, 2), (65, 5), (130, 9), (448, 2):
        X = SHAPES[shape](n, d, seed=n)
        for data in X, X.astype(np.float32), np.asfortranarray(X), pdist(X):
            for metric in metrics:
                general = hc.linkage(data.tolist(), method, metric)
                assert_array_equal(small_tree(data, method, metric), general, strict=True)


X = uniform(6, 3)
Y = pdist(X)


@pytest.mark.parametrize("frame", [pd.DataFrame(X), pl.DataFrame(X, orient="row")])
def test_small_frames_take_the_short_cut(frame):
    assert_array_equal(small_tree(frame, "ward", "euclidean"), hc.ward(X.tolist()), strict=True)


@pytest.mark.parametrize(
    "data",
    [
        *(X[:1], X[:3], X[:, :0], X[None], X * 1e200, X * 1e-200, X * [1, np.nan, 1], X + 0j),
        *(Y[:0], Y[:-1], -Y, Y * 1e200, Y * 1e-200, Y + np.inf, np.ma.masked_less(Y, 0.5)),
        *(np.array(1.0), pd.DataFrame(X).assign(name="a")),
    ],
)
def test_arrays_that_need_care_are_left_to_the_general_path(data):
    assert small_tree(data, "ward", "euclidean") is None


def test_so_are_other_requests():
    assert small_tree(X, "ward", "cosine") is None
    assert small_tree(X, ["ward"], "euclidean") is None
    with hc.options(memory=1e9):
        assert small_tree(X, "ward", "euclidean") is None
