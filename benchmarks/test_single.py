"""Single linkage, threshold cuts and linkage along a graph."""

import functools

import fastcluster
import numpy as np
import pytest
from datasets import SHAPES, blobs, uniform
from scipy.cluster import hierarchy
from sklearn.cluster import DBSCAN, AgglomerativeClustering
from sklearn.datasets import load_digits, load_sample_image
from sklearn.feature_extraction.image import grid_to_graph

import hiercluster as hc


def quitefastmst(X):
    return pytest.importorskip("quitefastmst").mst_euclid(X)


SINGLE = {
    "hiercluster": hc.linkage,
    "scipy": hierarchy.linkage,
    "fastcluster": fastcluster.linkage,
    "fastcluster vector": fastcluster.linkage_vector,
    "quitefastmst": quitefastmst,
}


def large(*values):
    return pytest.param(*values, marks=pytest.mark.large)


@functools.cache
def photograph():
    return load_sample_image("china.jpg").astype(float)


@pytest.mark.parametrize("library", ["hiercluster", "fastcluster"])
@pytest.mark.parametrize("n", [2000, 10_000])
def test_from_distances(compare, library, n):
    y = hc.distance.pdist(blobs(n, 8))
    compare(f"single from distances, n={n:,}", library, lambda: SINGLE[library](y))


@pytest.mark.parametrize("library", ["hiercluster", "quitefastmst"])
@pytest.mark.parametrize(
    ("shape", "n", "d"),
    [
        ("blobs", 100_000, 2),
        ("uneven", 100_000, 2),
        ("grid", 100_000, 2),
        ("blobs", 20_000, 16),
        large("blobs", 1_000_000, 2),
        large("uniform", 20_000, 12),
        large("blobs", 10_000, 384),
    ],
)
def test_from_points(compare, library, shape, n, d):
    X = SHAPES[shape](n, d)
    compare(f"single, {shape} {n:,} × {d}", library, lambda: SINGLE[library](X))


@pytest.mark.parametrize("library", SINGLE)
def test_digits(compare, library):
    X = load_digits().data
    compare("single, digits", library, lambda: SINGLE[library](X))


@pytest.mark.parametrize("library", ["hiercluster", "scikit-learn DBSCAN"])
@pytest.mark.parametrize("n", [100_000, large(1_000_000)])
def test_small_components(compare, library, n):
    X, threshold = uniform(n, 2), 0.7 / np.sqrt(n)
    calls = {
        "hiercluster": lambda: hc.cluster_within(X, threshold),
        "scikit-learn DBSCAN": lambda: DBSCAN(threshold, min_samples=1, n_jobs=-1).fit(X),
    }
    compare(f"cluster_within, single, {n:,} × 2", library, calls[library])


@pytest.mark.parametrize("n", [20_000, large(200_000)])
def test_near_duplicates(compare, n):
    rng = np.random.default_rng(0)
    X, originals = rng.standard_normal((n, 384), np.float32), 3 * n // 4
    X[originals:] = X[rng.integers(originals, size=n - originals)] + 0.2 * X[originals:]
    labels = compare(
        f"cluster_within, average cosine, {n:,} × 384",
        "hiercluster",
        lambda: hc.cluster_within(X, 0.05, "average", "cosine"),
    )
    assert labels.max() + 1 == originals


@pytest.mark.parametrize("library", ["hiercluster", "scikit-learn"])
@pytest.mark.parametrize("method", ["ward", "average", "complete", "single"])
def test_connectivity(compare, library, method):
    X, graph = photograph()[150:250, 200:300].reshape(-1, 3), grid_to_graph(100, 100)
    estimator = hc.AgglomerativeClustering if library == "hiercluster" else AgglomerativeClustering
    model = estimator(10, linkage=method, connectivity=graph)
    compare(f"{method} on a 100 × 100 grid's connectivity", library, lambda: model.fit(X))
