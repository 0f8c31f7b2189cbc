"""The tree estimators and choose_k."""

import shutil
import subprocess

import matplotlib.pyplot as plt
import numpy as np
import pytest
from datasets import blobs, uniform
from scipy.cluster import hierarchy
from sklearn import cluster, metrics
from sklearn.feature_extraction.image import grid_to_graph

import hiercluster as hc

ESTIMATORS = {"hiercluster": hc, "scikit-learn": cluster}


@pytest.mark.parametrize("library", ["hiercluster", "scipy + scikit-learn"])
@pytest.mark.parametrize("n", [2000, pytest.param(8000, marks=pytest.mark.large)])
def test_choose_k(compare, n, library):
    X, counts = blobs(n, 16), range(2, 21)

    def by_peers():
        Z = hierarchy.ward(X)
        return [metrics.silhouette_score(X, hierarchy.fcluster(Z, k, "maxclust")) for k in counts]

    call = (lambda: hc.choose_k(X, k=counts).silhouette) if library == "hiercluster" else by_peers
    assert counts[np.argmax(compare(f"choose_k, ward, k=2..20, {n} × 16", library, call))] == 12


@pytest.mark.parametrize("library", ["hiercluster", "R"])
@pytest.mark.parametrize("n", [500, pytest.param(2000, marks=pytest.mark.large)])
def test_diana(compare, n, library, tmp_path):
    X, group = blobs(n, 10), f"DIANA, {n} × 10"
    if library == "hiercluster":
        compare(group, library, lambda: hc.DivisiveClustering(method="diana").fit(X))
        return
    if not shutil.which("Rscript"):
        pytest.skip("needs R and its cluster package")
    X.tofile(tmp_path / "X")
    script = f"x = cluster::diana(matrix(readBin('X', 'double', {X.size}), {n}, byrow=TRUE))"
    command = ["Rscript", "-e", script]
    compare(group, "R, with start-up", lambda: subprocess.run(command, cwd=tmp_path, check=True))


@pytest.mark.parametrize("library", ESTIMATORS)
def test_connectivity(compare, library):
    model = ESTIMATORS[library].AgglomerativeClustering(8, connectivity=grid_to_graph(100, 100))
    X = uniform(10_000, 3)
    compare("fit, ward on a 100 × 100 grid", library, lambda: model.fit(X))


@pytest.mark.parametrize("library", ESTIMATORS)
def test_top_down_k_means(compare, library):
    make = hc.DivisiveClustering if library == "hiercluster" else cluster.BisectingKMeans
    X = blobs(200_000, 16, centres=64)
    compare("fit, top-down, 200000 × 16, k=64", library, lambda: make(64, random_state=0).fit(X))


@pytest.mark.parametrize("library", ESTIMATORS)
@pytest.mark.parametrize("n", [5, 200, 3000])
def test_fit(compare, n, library):
    X, model = blobs(n, 8), ESTIMATORS[library].AgglomerativeClustering()
    compare(f"fit, ward, {n} × 8", library, lambda: model.fit(X))


@pytest.mark.parametrize("library", ["hiercluster", "linkage alone"])
@pytest.mark.parametrize(
    ("method", "metric", "n", "d"),
    [
        ("ward", "euclidean", 20_000, 2),
        ("single", "euclidean", 50_000, 2),
        ("average", "cosine", 3000, 384),
        ("average", "precomputed", 4000, 8),
    ],
)
def test_fit_beside_linkage(compare, method, metric, n, d, library):
    X = hc.distance.pdist(blobs(n, d)) if metric == "precomputed" else blobs(n, d)
    model = hc.AgglomerativeClustering(8, linkage=method, metric=metric)
    call = model.fit if library == "hiercluster" else lambda X: hc.linkage(X, method, metric)
    compare(f"fit, {method} {metric}, {n} × {d}", library, lambda: call(X))


@pytest.mark.large
@pytest.mark.parametrize("step", ["cut", "dendrogram"])
def test_a_million_leaves(compare, step):
    model = hc.AgglomerativeClustering(12).fit(blobs(1_000_000, 2))

    def draw():
        figure = hc.plot.dendrogram(model).figure
        figure.canvas.draw()
        plt.close(figure)

    call = draw if step == "dendrogram" else lambda: hc.Tree(model.linkage_matrix_).cut(50)
    compare(f"{step} of a model with a million leaves", "hiercluster", call)
