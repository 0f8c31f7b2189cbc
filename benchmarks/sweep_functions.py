"""Time distances, tree functions, silhouettes and estimators beside their peers, worst first.

    python benchmarks/sweep_functions.py pdist "cdist euclidean" --below 100

Set OMP_NUM_THREADS or HIERCLUSTER_ISA to sweep another thread count or instruction set.
"""

import argparse
import importlib.util
import itertools
import statistics
import sys
from functools import partial
from pathlib import Path

import numpy as np
import scipy.sparse
from scipy.cluster import hierarchy
from scipy.spatial import distance
from sklearn import cluster, metrics

import hiercluster as hc

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from datasets import SHAPES, embeddings
from sweep import FORMS, best_time

SECONDS = 0.02  # For each side of a cell.
REAL_METRICS = ["sqeuclidean", "cityblock", "chebyshev", "cosine", "correlation", "seuclidean"]
REAL_METRICS += ["mahalanobis", "canberra", "braycurtis", "jensenshannon"]
SET_METRICS = ["hamming", "jaccard", "dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule"]


def cell(peer, name, detail, *args, **keywords):
    """A title, our call and the peer's call, for a function that has one name in both."""
    ours = getattr(hc.distance if peer is distance else hc, name)
    calls = (partial(function, *args, **keywords) for function in (ours, getattr(peer, name)))
    return f"{name} {detail}", *calls


def euclidean_cells(sizes):
    tables = [(5, 2), (5, 30_000), (20, 8), (20, 30_000), (50, 1), (50, 16), (200, 2), (200, 300)]
    for n, d in [*tables, (1000, 1), (1000, 40), *itertools.product(sizes[-1:], (2, 16, 128))]:
        yield cell(distance, "pdist", f"euclidean {n} × {d}", SHAPES["blobs"](n, d))
    for form in ("float32", "fortran", "frame"):
        X = FORMS[form](SHAPES["blobs"](500, 30))
        yield cell(distance, "pdist", f"euclidean 500 × 30, {form}", X)
    thin = [(1, 1000, 16), (1, 20_000, 2), (1, 20_000, 128), (20_000, 1, 128), (4, 20_000, 32)]
    for m, n, d in [
        (5, 5, 2),
        (3, 3, 30_000),
        (50, 50, 8),
        *thin,
        (10_000, 10, 16),
        (999, 999, 50),
    ]:
        pair = SHAPES["blobs"](m, d, 1), SHAPES["blobs"](n, d, 2)
        for metric in ("euclidean", "cosine"):
            yield cell(distance, "cdist", f"{metric} {m} × {n} × {d}", *pair, metric)


def metric_cells(sizes):
    for n, d in [(5, 3), (50, 10), (400, 40)]:
        X, flags = SHAPES["uniform"](n, d), SHAPES["binary"](n, 8 * d).astype(bool)
        for metric in REAL_METRICS:
            yield cell(distance, "pdist", f"{metric} {n} × {d}", X, metric)
        for metric in SET_METRICS:
            yield cell(distance, "pdist", f"{metric} {n} × {8 * d}", flags, metric)
        for shape, p in itertools.product(("uniform", "rounded", "ratings"), (1.5, 3)):
            detail = f"minkowski p={p}, {shape} {n} × {d}"
            yield cell(distance, "pdist", detail, SHAPES[shape](n, d), "minkowski", p=p)


def sparse_cells(sizes):
    for d, metric in itertools.product((1000, 30_000), ("cosine", "euclidean", "cityblock")):
        X = scipy.sparse.random(1000, d, density=50 / d, format="csr", rng=0)
        calls = partial(hc.distance.cdist, X, X), partial(metrics.pairwise_distances, X, X)
        yield f"cdist sparse {metric} 1000 × {d}", *(partial(call, metric) for call in calls)


def form_cells(sizes):
    for n in sizes:
        y = hc.distance.pdist(SHAPES["uniform"](n, 2))
        D = hc.distance.squareform(y)
        for name in ("squareform", "is_valid_y", "num_obs_y"):
            yield cell(distance, name, f"of a vector, n={n}", y)
        for name in ("squareform", "is_valid_dm", "num_obs_dm"):
            yield cell(distance, name, f"of a matrix, n={n}", D)


def tree_cells(sizes):
    for n, (shape, method) in itertools.product(sizes, [("blobs", "ward"), ("uneven", "single")]):
        X = SHAPES[shape](n, 3)
        y, Z = hc.distance.pdist(X), hc.linkage(X, method)
        R, T = hc.inconsistent(Z), hc.fcluster(Z, n // 3 + 1, "maxclust")
        arguments = {
            "cophenet": (Z,),
            "correspond": (Z, y),
            "fcluster": (Z, 3, "maxclust"),
            "fclusterdata": (X, 1.0),
            "from_mlab_linkage": (hc.to_mlab_linkage(Z),),
            "is_isomorphic": (T, T + 1),
            "is_valid_im": (R,),
            "leaders": (Z, T),
            "maxinconsts": (Z, R),
            "maxRstat": (Z, R, 1),
        }
        unary = "inconsistent is_monotonic is_valid_linkage leaves_list maxdists num_obs_linkage"
        arguments |= dict.fromkeys([*unary.split(), "to_mlab_linkage", "to_tree"], (Z,))
        if n <= 500:  # Beyond this SciPy takes seconds, or overflows its stack.
            arguments |= {"cut_tree": (Z, 3), "optimal_leaf_ordering": (Z, y)}
            yield cell(hierarchy, "dendrogram", f"{method}, n={n}", Z, no_plot=True)
        for name, args in arguments.items():
            yield cell(hierarchy, name, f"{method}, n={n}", *args)


def disjoint_set_cells(sizes):
    def merge_all(kind, pairs):
        sets = kind(range(len(pairs)))
        for a, b in pairs:
            sets.merge(a, b)

    for n in sizes:
        pairs = np.random.default_rng(0).integers(n, size=(n, 2)).tolist()
        kinds = hc.DisjointSet, hierarchy.DisjointSet
        yield f"DisjointSet n={n}", *(partial(merge_all, kind, pairs) for kind in kinds)


def model_cells(sizes):
    for n, d in [*itertools.product(sizes, (1, 16)), (500, 300), (50, 30_000)]:
        X = SHAPES["blobs"](n, d)
        for k, name in [(2, "silhouette_score"), (n // 3 + 1, "silhouette_samples")]:
            yield cell(metrics, name, f"{n} × {d}, k={k}", X, np.arange(n) % k)
        for method in ("ward", "single"):
            kinds = hc.AgglomerativeClustering, cluster.AgglomerativeClustering
            calls = (partial(kind(3, linkage=method).fit, X) for kind in kinds)
            yield f"AgglomerativeClustering {method} {n} × {d}", *calls
        models = hc.DivisiveClustering(3), cluster.BisectingKMeans(3)
        yield f"DivisiveClustering {n} × {d}", *(partial(model.fit, X) for model in models)


def kmeans_cells(sizes):
    """Ten steps from the same centres, and then the calls with their defaults."""
    tables = [(5, 2, 2), (150, 4, 3), (2000, 30, 10), (100_000, 1, 8), (100_000, 3, 256)]
    tables += [(50_000, 20, 50), (20_000, 100, 5), (10_000, 384, 64), (300, 30_000, 6)]
    shapes = SHAPES["uniform"], SHAPES["blobs"], embeddings
    for (n, d, k), shape in itertools.product(tables, shapes):
        X, detail = shape(n, d, seed=5), f"{shape.__name__} {n} × {d}, k={k}"
        if len(np.unique(X[:k], axis=0)) < k:
            continue
        steps = {"init": X[:k], "n_init": 1, "max_iter": 10, "tol": 0}
        models = hc.KMeans(k, **steps), cluster.KMeans(k, **steps)
        yield f"KMeans steps {detail}", *(partial(model.fit, X) for model in models)
        yield f"KMeans.predict {detail}", *(partial(model.fit(X).predict, X) for model in models)
        if importlib.util.find_spec("faiss") is not None and n >= 39 * k:
            peer = partial(faiss_steps, X.astype(np.float32), k, models[0].n_iter_)
            yield f"KMeans steps against faiss {detail}", partial(models[0].fit, X), peer
        for name in ("KMeans", "MiniBatchKMeans"):
            models = (getattr(module, name)(k, random_state=0) for module in (hc, cluster))
            yield f"{name} defaults {detail}", *(partial(model.fit, X) for model in models)


def faiss_steps(X, k, n_steps):
    import faiss

    model = faiss.Kmeans(X.shape[1], k, niter=n_steps, max_points_per_centroid=len(X))
    model.train(X, init_centroids=X[:k])
    return model.assign(X)


def spanning_cells(sizes):
    if importlib.util.find_spec("quitefastmst") is None:
        return
    from quitefastmst import mst_euclid

    shapes = "uniform", "blobs", "grid", "widening_line", "duplicated"
    for shape, (n, d) in itertools.product(shapes, [(50, 2), (2000, 8), (50_000, 2)]):
        X = SHAPES[shape](n, d)
        yield f"single {shape} {n} × {d}", partial(hc.single, X), partial(mst_euclid, X)


GROUPS = (
    euclidean_cells,
    metric_cells,
    sparse_cells,
    form_cells,
    tree_cells,
    disjoint_set_cells,
    model_cells,
    kmeans_cells,
    spanning_cells,
)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", default=[""], help="time the titles that hold these")
    parser.add_argument("--rows", nargs="+", type=int, default=[5, 50, 500, 5000])
    parser.add_argument("--below", type=float, default=2, help="list the ratios below this")
    options = parser.parse_args()

    cells = []
    for group in GROUPS:
        for title, ours, peer in group(sorted(options.rows)):
            if any(name in title for name in options.names):
                ours(), peer()  # The first touch of fresh memory can outweigh the work.
                seconds = best_time(ours, SECONDS)
                cells.append((best_time(peer, SECONDS) / seconds, seconds, title))
    if not cells:
        parser.error("no title holds any of these names")

    for ratio, seconds, title in sorted(cells):
        if ratio < options.below:
            print(f"{ratio:6.2f}×  {seconds * 1e3:9.4f} ms  {title}")
    ratios = [ratio for ratio, _, _ in cells]
    losses = sum(ratio < 1 for ratio in ratios)
    print(f"{len(cells)} cells: {losses} lose, and the median is {statistics.median(ratios):.1f}×")


if __name__ == "__main__":
    main()
