import warnings

import numpy as np
import pytest
from datasets import SHAPES, blobs, ratings, uniform
from numpy.testing import assert_allclose, assert_array_equal
from reference.scipy_bits import SCIPY_FUSES
from scipy import sparse
from scipy.cluster.hierarchy import is_valid_linkage, linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import AgglomerativeClustering
from sklearn.feature_extraction.image import grid_to_graph
from sklearn.neighbors import kneighbors_graph

import hiercluster as hc
from hiercluster._engines import constrained
from hiercluster._engines.methods import METHODS
from hiercluster._threads import start_crew
from hiercluster.distance._prepared import prepare

IN_SKLEARN = ["ward", "complete", "average", "single"]


def ours(X, method, graph, metric="euclidean"):
    with start_crew() as crew:
        return constrained.constrained_linkage(prepare(X, metric, strict=True), method, graph, crew)


def assert_matches_sklearn(X, method, graph, metric="euclidean"):
    model = AgglomerativeClustering(
        1, metric=metric, linkage=method, connectivity=graph, compute_distances=True
    )
    with warnings.catch_warnings(action="ignore"):
        model.fit(X)
        Z, n_components = ours(X, method, graph, metric)
    assert is_valid_linkage(Z)
    assert n_components == model.n_connected_components_
    assert_array_equal(Z[:, :2], model.children_)
    assert_allclose(Z[:, 2], model.distances_, rtol=1e-9)


@pytest.mark.parametrize("method", IN_SKLEARN)
@pytest.mark.parametrize("shape", ["uniform", "ratings", "binary", "grid", "all_equal", "uneven"])
def test_image_matches_sklearn(method, shape):
    if SCIPY_FUSES and method in ("ward", "average") and shape in ("ratings", "binary", "grid"):
        pytest.skip("scikit-learn's fused arithmetic breaks these ties another way")
    assert_matches_sklearn(SHAPES[shape](600, 3), method, grid_to_graph(20, 30))


@pytest.mark.parametrize("method", IN_SKLEARN)
@pytest.mark.parametrize("X", [blobs(300, 4), ratings(200, 4)], ids=["blobs", "ratings"])
def test_disconnected_graph_matches_sklearn(method, X):
    assert_matches_sklearn(X, method, kneighbors_graph(X, 1))


@pytest.mark.parametrize("method", IN_SKLEARN[1:])
@pytest.mark.parametrize("metric", ["manhattan", "cosine", "precomputed"])
def test_other_metrics_match_sklearn(method, metric):
    X = blobs(200, 5)
    graph = kneighbors_graph(X, 4)
    assert_matches_sklearn(
        squareform(pdist(X)) if metric == "precomputed" else X, method, graph, metric
    )


@pytest.mark.parametrize("method", METHODS)
def test_complete_graph_constrains_nothing(method, monkeypatch):
    monkeypatch.setattr(constrained, "_STALE_CANDIDATES", 0)
    X = uniform(80, 3)
    Z, _ = ours(X, method, np.ones((80, 80)))
    Z[:, :2].sort()
    assert_allclose(Z, linkage(X, method), rtol=1e-12)


def test_dropping_stale_candidates_keeps_the_tree(monkeypatch):
    monkeypatch.setattr(constrained, "_STALE_CANDIDATES", 0)
    assert_matches_sklearn(uniform(900, 3), "average", grid_to_graph(30, 30))


def test_graph_without_edges_is_completed_with_a_warning():
    X = uniform(30, 2)
    with pytest.warns(UserWarning, match="components .* is 30"):
        Z, _ = ours(X, "average", sparse.csr_array((30, 30)))
    assert_allclose(Z, linkage(X, "average"))


def test_bad_input_is_named():
    X = uniform(5, 2)
    with pytest.raises(ValueError, match=r"5 observations.*\(4, 4\)"):
        ours(X, "ward", np.ones((4, 4)))
    with pytest.raises(ValueError, match="connectivity has a missing value"):
        ours(X, "ward", np.full((5, 5), np.nan))
    with pytest.raises(ValueError, match="euclidean"):
        ours(X, "ward", np.ones((5, 5)), "cosine")
    X[1, 0] = X[3, 1] = np.nan
    with pytest.raises(ValueError, match="row 1 and row 3"):
        ours(X, "average", np.ones((5, 5)), "nan_euclidean")


def test_too_many_components_are_refused_at_once():
    with hc.options(memory=1e8), pytest.raises(MemoryError, match="50,000 connected"):
        ours(uniform(50_000, 2), "ward", sparse.eye_array(50_000))
