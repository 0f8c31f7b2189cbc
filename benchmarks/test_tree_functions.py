"""The functions that take a tree, beside SciPy's."""

import functools

import matplotlib.pyplot as plt
import pytest
from datasets import blobs
from reference.trees import chain, random_tree
from scipy.cluster import hierarchy as scipy
from scipy.spatial.distance import pdist

from hiercluster import Tree, hierarchy, plot

LIBRARIES = {"hiercluster": hierarchy, "scipy": scipy}
each_library = pytest.mark.parametrize("library", LIBRARIES)
WALKS = {
    "fcluster, maxclust": lambda module, Z: module.fcluster(Z, 4, "maxclust"),
    "fcluster, distance": lambda module, Z: module.fcluster(Z, Z[-3, 2], "distance"),
    "inconsistent": lambda module, Z: module.inconsistent(Z),
    "leaves_list": lambda module, Z: module.leaves_list(Z),
    "to_tree": lambda module, Z: module.to_tree(Z),
    "dendrogram(no_plot=True)": lambda module, Z: module.dendrogram(Z, no_plot=True),
}


@functools.cache
def clustered(n, method="ward"):
    y = pdist(blobs(n, 8))
    return hierarchy.linkage(y, method), y


@each_library
@pytest.mark.parametrize("n", [pytest.param(5, marks=pytest.mark.large), 8000])
@pytest.mark.parametrize("walk", WALKS)
def test_walks(compare, walk, n, library):
    Z = random_tree(n)
    compare(f"{walk}, n={n:,}", library, lambda: WALKS[walk](LIBRARIES[library], Z))


@each_library
@pytest.mark.parametrize("n", [700, pytest.param(2000, marks=pytest.mark.large)])
@pytest.mark.parametrize("method", ["ward", "single"])
def test_optimal_leaf_ordering(compare, method, n, library):
    Z, y = clustered(n, method)
    order = LIBRARIES[library].optimal_leaf_ordering
    compare(f"optimal_leaf_ordering, {method}, n={n:,}", library, lambda: order(Z, y))


@each_library
def test_cut_tree(compare, library):
    Z, cut = random_tree(8000), LIBRARIES[library].cut_tree
    compare("cut_tree, 3 cuts, n=8,000", library, lambda: cut(Z, [2, 5, 10]))


@each_library
@pytest.mark.parametrize("correlate", [False, True])
def test_cophenet(compare, correlate, library):
    arguments = clustered(5000)[: 1 + correlate]
    group = f"cophenet({'Z, y' if correlate else 'Z'}), n=5,000"
    compare(group, library, lambda: LIBRARIES[library].cophenet(*arguments))


@pytest.mark.parametrize("n", [100_000, 1_000_000])
@pytest.mark.parametrize("make", [random_tree, chain])
def test_cut_tree_growth(compare, make, n):
    Z = make(n)
    group = f"cut_tree, 3 cuts, {make.__name__}, n={n:,}"
    compare(group, "hiercluster", lambda: hierarchy.cut_tree(Z, [2, 5, 10]))


def draw(Z):
    figure = plot.dendrogram(Z, n_clusters=6).figure
    figure.canvas.draw()
    plt.close(figure)


MILLION_LEAF_JOBS = {
    "Tree.cut(n_clusters=)": lambda Z: Tree(Z).cut(6),
    "Tree.cut(max_size=)": lambda Z: Tree(Z).cut(max_size=100),
    "plot.dendrogram": draw,
}


@pytest.mark.parametrize("job", MILLION_LEAF_JOBS)
def test_a_million_leaves(compare, job):
    Z = random_tree(1_000_000)
    compare(f"{job}, n=1,000,000", "hiercluster", lambda: MILLION_LEAF_JOBS[job](Z))


def test_dynamic_cut(compare):
    X = blobs(20_000, 2)
    tree = Tree(hierarchy.linkage(X, "average"))
    compare(
        "Tree.cut_dynamic, 20,000 × 2", "hiercluster", lambda: tree.cut_dynamic(X, deep_split=4)
    )
