"""The space of cached rows returns SciPy's bits, from any source and with any size of cache."""

import tracemalloc

import numpy as np
import pytest
from datasets import SHAPES, blobs, ratings, uniform, widening_line
from numpy.testing import assert_array_equal
from reference.scipy_bits import scipy_linkage
from reference.scipy_bits import scipy_pdist as pdist
from scipy.spatial.distance import squareform

import hiercluster as hc
from hiercluster._engines import rows, trees

METHODS = ["complete", "average", "weighted", "ward", "centroid", "median"]


@pytest.fixture
def computed_rows(monkeypatch):
    """Observations go to cached rows, and each row is computed when it is needed."""
    monkeypatch.setattr(trees, "choose_space", lambda *_: "rows")
    monkeypatch.setattr(rows, "is_worth_storing", lambda *_: False)
    monkeypatch.setattr(rows, "MOST_POINTS", 100)


@pytest.mark.parametrize("method", ["single", *METHODS])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("most_in_a_matrix", [0, rows.MOST_POINTS])
def test_distances_give_scipys_bits(most_in_a_matrix, shape, method, monkeypatch):
    monkeypatch.setattr(rows, "MOST_POINTS", most_in_a_matrix)
    for n, d in (2, 1), (3, 2), (17, 1), (140, 3), (700, 4):
        y = pdist(SHAPES[shape](n, d, seed=n))
        expected = scipy_linkage(y, method)
        assert_array_equal(hc.linkage(y, method), expected)
        assert_array_equal(hc.linkage(squareform(y), method, "precomputed"), expected)


@pytest.mark.parametrize("make", [blobs, ratings])
def test_single_linkage_of_stored_pairs_with_no_room_for_a_matrix(make, monkeypatch):
    monkeypatch.setattr(rows, "MOST_POINTS", 0)
    X = make(400, 70)
    assert_array_equal(hc.linkage(X), scipy_linkage(X))


@pytest.mark.parametrize("method", METHODS)
def test_distances_that_obey_no_geometry(method):
    rng = np.random.default_rng(0)
    for n in rng.integers(2, 60, 60):
        y = rng.integers(0, 4, n * (n - 1) // 2) / 3
        assert_array_equal(hc.linkage(y, method), scipy_linkage(y, method))


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("shape", ["uniform", "ratings", "grid", "duplicated", "all_equal"])
@pytest.mark.usefixtures("computed_rows")
def test_evicted_rows_come_back_the_same(shape, method, monkeypatch):
    monkeypatch.setattr(rows, "_ample_rows", lambda n: 32)
    X = SHAPES[shape](1100, 3)
    expected = scipy_linkage(X, method)
    assert_array_equal(hc.linkage(X, method), expected)
    assert_array_equal(hc.linkage(pdist(X), method), expected)


@pytest.mark.parametrize("cached", [32, 400])
@pytest.mark.parametrize("make", [blobs, ratings])
@pytest.mark.usefixtures("computed_rows")
def test_rows_computed_ahead_of_need(make, cached, monkeypatch):
    monkeypatch.setattr(rows, "_ample_rows", lambda n: cached)
    X = make(800, 900)
    for method, metric in ("average", "cityblock"), ("complete", "cosine"), ("median", "euclidean"):
        expected = scipy_linkage(hc.distance.pdist(X, metric), method)
        assert_array_equal(hc.linkage(X, method, metric), expected)


@pytest.mark.parametrize("threads", [2, 5])
def test_sweeps_shared_between_threads(threads):
    y = pdist(ratings(2600, 6))
    for method in "ward", "centroid":
        with hc.options(threads=threads):
            assert_array_equal(hc.linkage(y, method), scipy_linkage(y, method))


def test_a_chain_longer_than_the_cache():
    y = pdist(widening_line(1500, 1)[::-1])
    assert_array_equal(hc.linkage(y, "complete"), scipy_linkage(y, "complete"))


@pytest.mark.parametrize("n", [8, 410])
@pytest.mark.usefixtures("computed_rows")
def test_computed_distances_that_overflow_are_refused(n):
    with pytest.raises(ValueError, match="too large"):
        hc.linkage(uniform(n, 1), "average", lambda a, b: 1e308)


def peak_of(call):
    tracemalloc.start()
    try:
        return call(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_the_budget_is_kept_and_changes_nothing():
    X, budget = uniform(3000, 30), 8e6
    with hc.options(memory=budget, threads=2):
        Z, peak = peak_of(lambda: hc.linkage(X, "average", "cityblock"))
    assert peak < budget
    assert_array_equal(Z, hc.linkage(X, "average", "cityblock"))


def test_the_matrix_counts_its_copy_of_wide_rows():
    with hc.options(memory=3e6), pytest.raises(MemoryError, match="would fit"):
        hc.linkage(uniform(300, 3000), "average")


def test_a_memory_map_is_read_in_place(tmp_path):
    y = pdist(blobs(2500, 3)).astype(np.float32)
    y.tofile(tmp_path / "distances")
    mapped = np.memmap(tmp_path / "distances", np.float32, "r")
    with hc.options(memory=y.nbytes / 2, threads=2):
        Z, peak = peak_of(lambda: hc.linkage(mapped, "average"))
    assert peak < y.nbytes / 2
    assert_array_equal(Z, scipy_linkage(y.astype(float), "average"))


def test_a_job_that_cannot_fit_says_what_would():
    X = uniform(20_000, 3)
    with hc.options(memory=2e6):
        with pytest.raises(MemoryError, match=r"At most [\d,]+ observations would fit") as refusal:
            hc.linkage(X, "complete", "cityblock")
        most = int(str(refusal.value).split("At most ")[1].split()[0].replace(",", ""))
        assert len(hc.linkage(X[:most], "complete", "cityblock")) == most - 1
