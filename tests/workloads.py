"""A call for every engine and estimator, for the tests of what holds across the library."""

import zlib
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from datasets import blobs, ratings, rounded, uniform
from scipy import sparse

import hiercluster as hc
from hiercluster.distance import cdist, pdist, squareform


class Workload(NamedTuple):
    call: Callable  # From the input to an array, or to a tuple of arrays.
    make_input: Callable  # From a number of rows.
    n: int  # About the fewest rows that reach the engine and share its work among threads.

    def input(self):
        return self.make_input(self.n)

    def digest(self, data=None):
        results = self.call(self.input() if data is None else data)
        results = results if isinstance(results, tuple) else (results,)
        return [zlib.crc32(np.ascontiguousarray(result)) for result in results]


def table(shape, d, dtype=np.float64):
    return lambda n: shape(n, d).astype(dtype)


def distances(n):
    return pdist(rounded(n, 3))


def square_distances(n):
    return squareform(distances(n)).astype(np.float32)


def tree(n):
    return hc.linkage(rounded(n, 2), "ward")


def linkage(method, metric="euclidean"):
    return partial(hc.linkage, method=method, metric=metric)


def within(threshold, method, metric="euclidean"):
    return partial(hc.cluster_within, threshold=threshold, method=method, metric=metric)


def fit(estimator, k=12, **parameters):
    def call(X):
        model = estimator(k, **parameters).fit(X)
        return model.labels_, model.cluster_centers_, model.predict(X[:300])

    return call


def on_sparse(call):
    return lambda X: call(sparse.csr_array(np.where(X > 3, X, 0)))


def fit_along_a_path(X):
    path = sparse.eye_array(len(X), k=1, format="csr")
    return hc.AgglomerativeClustering(12, connectivity=path).fit(X).linkage_matrix_


def read_tree(Z):
    R = hc.inconsistent(Z, 3)
    cuts = hc.fcluster(Z, 9, "maxclust"), hc.fcluster(Z, 1.1), hc.cut_tree(Z, [2, 50])
    return R, *cuts, hc.maxinconsts(Z, R), hc.cophenet(Z), hc.leaves_list(Z)


def cut_dynamic(X):
    return hc.Tree(hc.linkage(X, "average")).cut_dynamic(X, min_size=10)


def choose_k(X):
    return hc.choose_k(X, hc.AgglomerativeClustering()).inertia


kmeans = partial(fit, hc.KMeans, random_state=0)

WORKLOADS = {
    "pdist": Workload(pdist, table(uniform, 20), 600),
    "pdist of sets": Workload(lambda X: pdist(X > 3, "jaccard"), table(ratings, 200), 600),
    "sparse pdist": Workload(on_sparse(partial(pdist, metric="cosine")), table(ratings, 60), 500),
    "cdist": Workload(lambda X: cdist(X[:200], X, "canberra"), table(uniform, 20, np.float32), 600),
    "thin cdist": Workload(lambda X: cdist(X[:5], X, "cosine"), table(uniform, 77), 4000),
    "squareform": Workload(squareform, distances, 600),
    "stored single": Workload(linkage("single"), distances, 1200),
    "stored average": Workload(linkage("average"), distances, 1300),
    "stored median": Workload(linkage("median"), distances, 1300),
    "square ward": Workload(linkage("ward", "precomputed"), square_distances, 1300),
    "small matrix": Workload(linkage("average"), table(ratings, 3), 150),
    "small distances": Workload(linkage("median"), distances, 150),
    "matrix weighted": Workload(linkage("weighted", "chebyshev"), table(ratings, 30), 800),
    "rows complete": Workload(linkage("complete", "cityblock"), table(ratings, 6), 1500),
    "rows centroid": Workload(linkage("centroid"), table(ratings, 7), 1300),
    "dear rows": Workload(linkage("weighted", "cityblock"), table(uniform, 80), 1300),
    "kd ward": Workload(linkage("ward"), table(rounded, 2), 3000),
    "kd complete": Workload(linkage("complete"), table(rounded, 2), 3000),
    "kd average": Workload(linkage("average"), table(rounded, 3), 3000),
    "kd centroid": Workload(linkage("centroid"), table(rounded, 2), 3000),
    "kd regions": Workload(linkage("ward"), table(rounded, 2), 50_001),
    "filtered ward": Workload(linkage("ward"), table(ratings, 20), 4100),
    "filtered cosine": Workload(linkage("average", "cosine"), table(ratings, 20, np.float32), 4100),
    "filtered by scans": Workload(linkage("ward"), table(uniform, 16), 1500),
    "filtered median": Workload(linkage("median"), table(uniform, 20), 4100),
    "boruvka": Workload(linkage("single"), table(rounded, 2), 5000),
    "prim": Workload(linkage("single", "canberra"), table(ratings, 8), 1500),
    "screened prim": Workload(linkage("single"), table(ratings, 40), 1500),
    "leaf ordering": Workload(partial(hc.linkage, optimal_ordering=True), table(ratings, 4), 300),
    "tree functions": Workload(read_tree, tree, 700),
    "dynamic cut": Workload(cut_dynamic, table(blobs, 5), 800),
    "within kd": Workload(within(0.4, "complete"), table(rounded, 2), 5000),
    "within screened": Workload(within(0.01, "average", "cosine"), table(blobs, 40), 1500),
    "silhouette": Workload(
        lambda X: hc.silhouette(X, np.arange(len(X)) % 7).neighbor, table(blobs, 8), 1000
    ),
    "kmeans narrow": Workload(kmeans(), table(rounded, 2), 20_000),
    "kmeans wide": Workload(kmeans(40), table(ratings, 48, np.float32), 3000),
    "kmeans cosine": Workload(kmeans(metric="cosine", init="random"), table(blobs, 16), 2000),
    "kmeans sparse": Workload(on_sparse(kmeans()), table(ratings, 40), 2000),
    "mini-batch": Workload(fit(hc.MiniBatchKMeans, random_state=0), table(blobs, 16), 5000),
    "top-down": Workload(fit(hc.DivisiveClustering, random_state=0), table(blobs, 8), 20_000),
    "diana": Workload(fit(hc.DivisiveClustering, method="diana"), table(ratings, 6), 700),
    "agglomerative": Workload(
        fit(hc.AgglomerativeClustering, linkage="average", scale="standard"), table(blobs, 6), 1500
    ),
    "connectivity": Workload(fit_along_a_path, table(ratings, 4), 2000),
    "choose_k": Workload(choose_k, table(blobs, 4), 1000),
}
