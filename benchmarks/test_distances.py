import numpy as np
import pytest
from datasets import blobs, uniform
from scipy import sparse
from scipy.spatial import distance as scipy_distance
from sklearn import metrics

import hiercluster as hc

REAL = ["braycurtis", "canberra", "chebyshev", "cityblock", "correlation", "cosine", "euclidean"]
REAL += ["hamming", "jensenshannon", "minkowski", "seuclidean", "sqeuclidean"]
SLOW_IN_SCIPY = ["jaccard", "rogerstanimoto", "russellrao", "sokalsneath", "yule"]

with_scipy = pytest.mark.parametrize("library", ["hiercluster", "scipy"])
with_sklearn = pytest.mark.parametrize("library", ["hiercluster", "scikit-learn"])
PDIST = {"hiercluster": hc.distance.pdist, "scipy": scipy_distance.pdist}


def large(*values):
    return [pytest.param(value, marks=pytest.mark.large) for value in values]


@with_scipy
@pytest.mark.parametrize("d", [2, 16, 128, *large(768)])
def test_euclidean(compare, library, d):
    X = blobs(5000, d)
    compare(f"pdist euclidean, 5,000 × {d}", library, lambda: PDIST[library](X))


@with_scipy
@pytest.mark.parametrize("metric", [*REAL, *large("mahalanobis")])
def test_real_metrics(compare, library, metric):
    X, keywords = uniform(1500, 96), {"p": 3} if metric == "minkowski" else {}
    compare(f"pdist {metric}, 1,500 × 96", library, lambda: PDIST[library](X, metric, **keywords))


@with_scipy
@pytest.mark.parametrize("metric", ["dice", "hamming", *large(*SLOW_IN_SCIPY)])
def test_boolean_metrics(compare, library, metric):
    X = uniform(1500, 784) < 0.3
    compare(f"pdist {metric}, 1,500 × 784 booleans", library, lambda: PDIST[library](X, metric))


@with_sklearn
def test_sparse_cosine(compare, library):
    X = sparse.random_array((5000, 200_000), density=60 / 200_000, format="csr", rng=0)
    call = hc.distance.cdist if library == "hiercluster" else metrics.pairwise_distances
    compare("cosine matrix, sparse 5,000 × 200,000", library, lambda: call(X, X, "cosine"))


@with_sklearn
@pytest.mark.parametrize("d", [16, 384])
def test_silhouette(compare, library, d):
    X, labels = blobs(10_000, d), np.arange(10_000) % 12
    score = hc.silhouette_score if library == "hiercluster" else metrics.silhouette_score
    compare(f"silhouette, 10,000 × {d}", library, lambda: score(X, labels))
