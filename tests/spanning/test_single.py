import numpy as np
import pytest
from datasets import SHAPES, blobs, uniform
from numpy.testing import assert_allclose, assert_array_equal
from reference.scipy_bits import scipy_linkage as linkage
from scipy import sparse
from scipy.cluster.hierarchy import is_valid_linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import load_digits, load_sample_image

import hiercluster as hc
from _hiercluster.neighbors.screens import PanelScreen, ProductScreen
from _hiercluster.spanning.point_prim import BatchPrim, PointPrim
from hiercluster._engines import single
from hiercluster._engines.searches import build_index, index_points
from hiercluster._threads import start_crew
from hiercluster.distance._prepared import prepare

PRIMS = {
    "plain": lambda p, crew: PointPrim(p.points, crew),
    "batches": lambda p, crew: BatchPrim(PanelScreen(p.points), crew),
    "screened": lambda p, crew: BatchPrim(ProductScreen(p.points, p.data, p.metric, crew), crew),
}


def by_prim(engine, X, metric="euclidean"):
    with start_crew() as crew:
        return single.from_walk(*PRIMS[engine](prepare(X, metric, strict=True), crew).grow())


def by_boruvka(X, metric="euclidean"):
    with start_crew() as crew:
        return single.by_boruvka(build_index(X, metric, crew), crew)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("n", [2, 5, 65, 900])
def test_stored_distances(shape, n):
    y = pdist(SHAPES[shape](n, 3))
    for given in (y, y.astype(np.float32), 1 - y * 1000):
        assert_array_equal(hc.linkage(given), linkage(given))
    assert_array_equal(hc.linkage(squareform(y), metric="precomputed"), linkage(y))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("n", "d"), [(2, 30), (65, 25), (193, 40), (800, 20)])
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine", "correlation"])
def test_every_prim(shape, n, d, metric):
    X = SHAPES[shape](n + 1, d)[1:]  # The first row of a grid has no correlation.
    Z = linkage(X, "single", metric)
    for engine in PRIMS:
        assert_array_equal(by_prim(engine, X, metric), Z, engine)


@pytest.mark.parametrize("scale", [1e-130, 1e-40, 1e40, 1e130])
def test_screens_survive_scales_beyond_float32(scale):
    X = blobs(400, 20) * scale
    X[7] *= 1e6
    for engine in PRIMS:
        assert_array_equal(by_prim(engine, X), linkage(X), engine)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("n", "d"), [(2, 3), (17, 2), (500, 1), (1500, 2), (900, 3), (400, 7)])
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cityblock"])
def test_boruvka(shape, n, d, metric):
    X = SHAPES[shape](n, d, seed=1)
    assert_array_equal(by_boruvka(X, metric), linkage(X, "single", metric))


@pytest.mark.parametrize("seed", range(60))
def test_boruvka_on_sparse_lattices(seed):
    """Steps of 0.1 give squares that differ in their last bits, and square roots that tie."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, rng.integers(8, 60), (300, 2 + seed % 2)) * (0.1 if seed % 3 else 1.0)
    assert_array_equal(by_boruvka(X), linkage(X))


@pytest.mark.parametrize("shape", SHAPES)
def test_chebyshev(shape):
    X = SHAPES[shape](1500, 2, seed=1)
    assert_array_equal(hc.linkage(X, "single", "chebyshev"), linkage(X, "single", "chebyshev"))


def parallel_lines(n):
    """Under chebyshev, every pair across the lines ties."""
    return np.c_[uniform(n, 1), np.arange(n) % 2]


def test_too_many_ties_go_to_prim():
    X = parallel_lines(1500)
    assert by_boruvka(X, "chebyshev") is None
    assert_array_equal(hc.linkage(X, "single", "chebyshev"), linkage(X, "single", "chebyshev"))


def test_too_many_ties_in_too_many_rows_give_one_valid_tree(monkeypatch):
    monkeypatch.setattr(single, "EXACT_TIES_UP_TO", 0)
    X = parallel_lines(3000)
    with hc.options(threads=1):
        Z = by_boruvka(X, "chebyshev")
    with hc.options(threads=5):
        assert_array_equal(by_boruvka(X, "chebyshev"), Z)
    assert_array_equal(hc.cophenet(Z), hc.cophenet(linkage(X, "single", "chebyshev")))


def test_gaps_whose_squares_underflow():
    X = uniform(1000, 2)
    X[:3] = [[0, 0], [3e-170, 0], [1e-170, 0]]
    assert_allclose(hc.linkage(X)[:2], [[0, 2, 1e-170, 2], [1, 1000, 2e-170, 3]], rtol=1e-12)


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_real_data(threads):
    pixels = load_sample_image("china.jpg")[::8, ::12].reshape(-1, 3)
    for X in (pixels, load_digits().data.astype(np.float32)):
        with hc.options(threads=threads):
            assert_array_equal(hc.linkage(X), linkage(X))


@pytest.mark.parametrize("metric", ["hamming", "jaccard", "canberra", "cityblock"])
def test_other_metrics(metric):
    X = SHAPES["binary"](500, 30)
    Z = linkage(X, "single", metric)
    assert_array_equal(hc.linkage(X, "single", metric), Z)
    assert_array_equal(by_prim("batches", X, metric), Z)


def test_sparse_rows():
    X = blobs(400, 60) * (uniform(400, 60) < 0.3)
    assert_allclose(
        hc.linkage(sparse.csr_array(X), "single", "cosine"), linkage(X, "single", "cosine")
    )


def test_an_undefined_pair_is_named():
    X = uniform(300, 2)
    X[20, 0] = X[250, 1] = np.nan
    with pytest.raises(ValueError, match="row 20 and row 250"):
        hc.linkage(X, "single", "nan_euclidean")
    with pytest.raises(FloatingPointError):
        by_prim("batches", X, "nan_euclidean")


def test_past_scipys_reach():
    X = blobs(120_000, 2).round(3)
    Z = hc.linkage(X)
    assert is_valid_linkage(Z)
    for row in np.flatnonzero(Z[:, 0] < len(X))[::500]:
        gaps = hc.distance.cdist(X[[int(Z[row, 0])]], X)[0]
        assert Z[row, 2] == np.partition(gaps, 1)[1]


@pytest.mark.parametrize("X", [uniform(2000, 2), SHAPES["rounded"](2000, 2), blobs(300, 50)])
def test_oriented_rows_are_scikit_learns(X):
    with start_crew() as crew:
        Z = single.single_from_points(prepare(X, "euclidean", strict=True), crew, oriented=True)
    assert_array_equal(Z[:, :2], AgglomerativeClustering(linkage="single").fit(X).children_)


def test_the_tree_is_used_only_where_it_pays():
    def is_indexed(X):
        with start_crew() as crew:
            return index_points(prepare(X, "euclidean", strict=True), crew) is not None

    assert is_indexed(uniform(20_000, 3))
    assert is_indexed(uniform(20_000, 3) @ uniform(3, 16, seed=1))
    assert is_indexed(blobs(20_000, 16, centres=200))
    assert not is_indexed(uniform(20_000, 12))


def test_memory_budget():
    X = blobs(2000, 100)
    with hc.options(memory=2.5e6):
        Z = hc.linkage(X)
    assert_array_equal(Z, linkage(X))
    with hc.options(memory=1e6), pytest.raises(MemoryError, match="would fit"):
        hc.linkage(X)
