"""The spaces that keep centroids, each forced, against SciPy and against brute force."""

import numpy as np
import pytest
from datasets import SHAPES, blobs, duplicated, grid, ratings, uniform
from numpy.testing import assert_array_equal
from reference.linkage import (
    assert_always_merges_a_closest_pair,
    assert_same_tree,
    assert_sampled_merges_are_closest,
)
from reference.scipy_bits import scipy_linkage
from sklearn.datasets import load_digits, load_sample_image

import hiercluster as hc
from hiercluster._engines import geometric, rows, trees

BY_CENTROIDS = [
    ("ward", "euclidean"),
    ("centroid", "euclidean"),
    ("median", "euclidean"),
    ("average", "sqeuclidean"),
    ("weighted", "cosine"),
    ("average", "correlation"),
]
BY_POINTS = [("complete", "euclidean"), ("average", "euclidean"), ("weighted", "euclidean")]
JOBS = [("kd", *job) for job in BY_CENTROIDS + BY_POINTS]
JOBS += [(space, *job) for space in ("lists", "scans") for job in BY_CENTROIDS]
NOISE = 1e-14  # SciPy's own, under cosine and correlation.


@pytest.fixture
def force(monkeypatch):
    def choose(space, *, may_give_up=True):
        monkeypatch.setattr(trees, "_PLAIN_JOBS", {})
        monkeypatch.setattr(
            trees, "choose_space", lambda *_: space if space == "kd" else "filtered"
        )
        # Lists give way to scans for the last few dozen clusters.
        monkeypatch.setattr(geometric, "_MOST_SCANNED_VALUES", 10**9 if space == "scans" else 500)
        if not may_give_up:
            monkeypatch.setattr(rows, "is_worth_storing", lambda *_: pytest.fail("gave up"))

    return choose


@pytest.fixture
def free_order(monkeypatch):
    """Treat small data as data past SciPy's reach is treated."""
    monkeypatch.setattr(geometric, "EXACT_TIES_UP_TO", 0)
    monkeypatch.setattr(geometric, "EXACT_HEAP_TIES_UP_TO", 0)
    monkeypatch.setattr(geometric, "_REGION_SIZE", 100)


def rows_with_an_angle(X):
    return X[np.ptp(X, axis=1) > 0]


@pytest.mark.parametrize(("space", "method", "metric"), JOBS)
@pytest.mark.parametrize("shape", SHAPES)
def test_scipys_tree_ties_included(shape, space, method, metric, force):
    force(space)
    for n, d in (2, 3), (9, 2), (130, 1), (500, 2), (400, 7), (200, 40):
        X = SHAPES[shape](n, d, seed=n % 3)
        if metric in ("cosine", "correlation"):
            X = rows_with_an_angle(X)
        if len(X) > 1:
            expected = scipy_linkage(X, method, metric)
            assert_same_tree(hc.linkage(X, method, metric), expected, NOISE * (metric[0] == "c"))


@pytest.mark.parametrize(("space", "method", "metric"), JOBS)
def test_untied_data_needs_no_other_space(space, method, metric, force):
    force(space, may_give_up=False)
    for X in uniform(900, 5), blobs(900, 20).astype(np.float32):
        expected = scipy_linkage(X, method, metric)
        assert_same_tree(hc.linkage(X, method, metric), expected, NOISE)


@pytest.mark.parametrize(
    ("space", "method"),
    [
        ("kd", "ward"),
        ("kd", "average"),
        ("kd", "weighted"),
        ("kd", "complete"),
        ("lists", "ward"),
        ("scans", "ward"),
    ],
)
def test_ties_are_replayed_within_the_space(space, method, force):
    force(space, may_give_up=False)
    pixels = load_sample_image("china.jpg")[150:300:3, 200:350:3].reshape(-1, 3)
    line = np.arange(2500.0)[:, None] * 0.1
    for X in pixels, grid(2500, 2), grid(2200, 3, seed=1), line, ratings(2500, 3):
        assert_same_tree(hc.linkage(X, method), scipy_linkage(X, method))


def test_twins_under_cosine_are_merged_within_the_space(force):
    force("lists", may_give_up=False)
    X = duplicated(1500, 30)
    expected = scipy_linkage(X, "average", "cosine")
    assert_same_tree(hc.linkage(X, "average", "cosine"), expected, NOISE)


def test_the_filter_reads_rows_in_batches(force):
    force("lists", may_give_up=False)
    X = np.tile(load_digits().data[:1200], 24) + uniform(1200, 24 * 64)
    distances = hc.distance.pdist(X)
    for method in "ward", "centroid", "median":
        assert_same_tree(hc.linkage(X, method), scipy_linkage(distances, method))


@pytest.mark.parametrize(("space", "method", "metric"), JOBS)
@pytest.mark.usefixtures("free_order")
def test_in_free_order_untied_data_still_gives_scipys_tree(space, method, metric, force):
    force(space, may_give_up=False)
    for X in uniform(1500, 3), blobs(800, 9), SHAPES["uneven"](900, 4):
        expected = scipy_linkage(X, method, metric)
        assert_same_tree(hc.linkage(X, method, metric), expected, NOISE)


@pytest.mark.parametrize(("space", "method", "metric"), JOBS)
@pytest.mark.parametrize("shape", ["grid", "ratings", "duplicated", "all_equal", "far_from_origin"])
@pytest.mark.usefixtures("free_order")
def test_in_free_order_ties_fall_validly(shape, space, method, metric, force):
    force(space, may_give_up=False)
    X = rows_with_an_angle(SHAPES[shape](330, 3))
    assert_always_merges_a_closest_pair(hc.linkage(X, method, metric), X, method, metric)


@pytest.mark.parametrize("method", ["complete", "average", "ward", "centroid", "median"])
def test_the_quickstarts_digits_give_scipys_tree(method):
    X = load_digits().data
    assert_same_tree(hc.linkage(X, method), scipy_linkage(X, method))


def test_bands_of_the_heap_give_scipys_tree():
    X = blobs(5000, 2)
    assert_same_tree(hc.linkage(X, "centroid"), scipy_linkage(X, "centroid"))


@pytest.mark.parametrize("method", ["ward", "centroid", "average", "complete"])
def test_past_scipys_reach(method):
    X = blobs(52_000, 2)
    Z = hc.linkage(X, method)
    assert_sampled_merges_are_closest(Z, X, method, [0, 20_000, 45_000, 51_000, 51_700])


@pytest.mark.parametrize(("space", "method", "metric"), JOBS)
def test_float32_means_the_same_numbers(space, method, metric, force):
    force(space)
    X = blobs(400, 21).astype(np.float32)
    assert_array_equal(hc.linkage(X, method, metric), hc.linkage(X.astype(float), method, metric))


def test_ties_everywhere_go_to_cached_rows(force):
    force("lists")
    X = np.eye(400)
    assert_array_equal(hc.linkage(X, "ward"), scipy_linkage(X, "ward"))
