"""Linkage by the six methods other than single."""

import fastcluster
import pytest
from datasets import SHAPES, blobs, embeddings
from scipy.cluster import hierarchy
from sklearn.datasets import load_digits, load_sample_image

import hiercluster as hc

LINKAGE = {
    "hiercluster": hc.linkage,
    "scipy": hierarchy.linkage,
    "fastcluster": fastcluster.linkage,
    "fastcluster vector": fastcluster.linkage_vector,
}


def large(*values):
    return pytest.param(*values, marks=pytest.mark.large)


def pixels(n, d):
    return load_sample_image("china.jpg").reshape(-1, d)[-n:].astype(float)


DATA = SHAPES | {"embeddings": embeddings, "pixels": pixels}


@pytest.mark.parametrize("library", ["hiercluster", "fastcluster", "scipy"])
@pytest.mark.parametrize(
    "method", ["complete", "average", "weighted", "ward", "centroid", "median"]
)
@pytest.mark.parametrize("n", [3000, large(10_000)])
def test_from_distances(compare, library, method, n):
    y = hc.distance.pdist(blobs(n, 10))
    compare(f"{method} from distances, n={n:,}", library, lambda: LINKAGE[library](y, method))


@pytest.mark.parametrize("library", LINKAGE)
@pytest.mark.parametrize("n", [5, 50, 500])
def test_small(compare, library, n):
    X = blobs(n, 4)
    compare(f"ward, {n} × 4", library, lambda: LINKAGE[library](X, "ward"))


@pytest.mark.parametrize("library", LINKAGE)
def test_digits(compare, library):
    X = load_digits().data
    compare("ward, digits", library, lambda: LINKAGE[library](X, "ward"))


@pytest.mark.parametrize("library", ["hiercluster", "fastcluster vector"])
@pytest.mark.parametrize(
    ("method", "shape", "n", "d"),
    [
        ("ward", "blobs", 15_000, 2),
        ("ward", "pixels", 15_000, 3),
        ("centroid", "blobs", 15_000, 2),
        ("ward", "uniform", 8000, 12),
        large("ward", "blobs", 100_000, 2),
        large("centroid", "blobs", 100_000, 2),
        large("median", "blobs", 100_000, 2),
        large("ward", "blobs", 20_000, 16),
        large("ward", "uniform", 20_000, 12),
        large("ward", "embeddings", 5000, 784),
        large("ward", "embeddings", 10_000, 384),
    ],
)
def test_by_centroids(compare, library, method, shape, n, d):
    X = DATA[shape](n, d)
    compare(f"{method}, {shape} {n:,} × {d}", library, lambda: LINKAGE[library](X, method))


@pytest.mark.parametrize("library", ["hiercluster", "fastcluster"])
@pytest.mark.parametrize(
    ("method", "metric", "shape", "n", "d"),
    [
        ("average", "euclidean", "blobs", 6000, 2),
        ("complete", "euclidean", "blobs", 6000, 2),
        ("average", "cosine", "embeddings", 5000, 384),
        large("average", "euclidean", "blobs", 20_000, 2),
        large("complete", "euclidean", "blobs", 20_000, 2),
        large("average", "cosine", "embeddings", 10_000, 384),
    ],
)
def test_where_peers_need_the_matrix(compare, library, method, metric, shape, n, d):
    X = DATA[shape](n, d)
    group = f"{method} {metric}, {shape} {n:,} × {d}"
    compare(group, library, lambda: LINKAGE[library](X, method, metric))


@pytest.mark.large
@pytest.mark.parametrize("library", ["hiercluster", "fastcluster"])
def test_within_a_budget(compare, library):
    X = blobs(20_000, 40)
    with hc.options(memory=300e6):
        group = "average cityblock, 20,000 × 40, hiercluster in 300 MB"
        compare(group, library, lambda: LINKAGE[library](X, "average", "cityblock"))
