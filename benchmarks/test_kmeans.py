"""K-means beside scikit-learn, faiss and dask-ml. The last two are skipped if not installed."""

import functools

import numpy as np
import pytest
from scipy import sparse
from sklearn import cluster

import hiercluster as hc

OURS, SKLEARN = "hiercluster", "scikit-learn"
KMEANS = {OURS: hc.KMeans, SKLEARN: cluster.KMeans}
STEPS = 20
libraries = pytest.mark.parametrize("library", KMEANS)
large = functools.partial(pytest.param, marks=pytest.mark.large)
SIZES = [
    (250_000, 2, 16),
    large(250_000, 3, 100),
    (100_000, 16, 64),
    (10_000, 384, 50),
    large(5_000, 784, 30),
    large(150, 4, 3),
    large(100_000, 1, 10),
    large(20_000, 32, 1000),
    large(2_000, 4_000, 5),
]


@functools.cache
def overlapping(n, d, k, dtype="float64"):
    """Groups that overlap, so that Lloyd's algorithm has work to do."""
    rng = np.random.default_rng(0)
    places = rng.normal(0, 4 / d**0.5, (2 * k, d))
    return (rng.choice(places, n) + rng.normal(size=(n, d))).astype(dtype)


@pytest.mark.parametrize("library", [OURS, "lloyd", large("elkan"), large("faiss")])
@pytest.mark.parametrize("dtype", ["float32", large("float64")])
@pytest.mark.parametrize(("n", "d", "k"), SIZES)
def test_fit_from_given_centres(compare, library, dtype, n, d, k):
    X = overlapping(n, d, k, dtype)
    settings = {"init": X[:k], "max_iter": STEPS, "tol": 0}
    if library == "faiss":
        faiss = pytest.importorskip("faiss")
        steps = hc.KMeans(k, **settings).fit(X).n_iter_  # Its step count is the caller's to set.
        model = faiss.Kmeans(d, k, niter=steps, max_points_per_centroid=n)
        fit = functools.partial(model.train, X, init_centroids=X[:k].astype(np.float32))
    elif library == OURS:
        fit = functools.partial(hc.KMeans(k, **settings).fit, X)
    else:
        fit = functools.partial(cluster.KMeans(k, algorithm=library, **settings).fit, X)
    compare(f"K-means from given centres, {n:,} × {d}, k={k}, {dtype}", library, fit)


@libraries
@pytest.mark.parametrize(("n", "d", "k"), SIZES)
def test_seeding(compare, library, n, d, k):
    model = KMEANS[library](k, max_iter=1, random_state=0)
    if library == OURS:
        model.set_params(refine=False)
    X = overlapping(n, d, k)
    compare(f"k-means++ and one step, {n:,} × {d}, k={k}", library, lambda: model.fit(X))


@libraries
@pytest.mark.parametrize(("n", "d", "k"), SIZES)
def test_predict(compare, library, n, d, k):
    X = overlapping(n, d, k, "float32")
    model = KMEANS[library](k, init=X[:k], max_iter=1).fit(X)
    compare(f"K-means predict, {n:,} × {d}, k={k}", library, lambda: model.predict(X))


@libraries
def test_default_fit_on_unequal_blobs(compare, benchmark, library):
    rng = np.random.default_rng(0)
    sizes = np.geomspace(20, 1000, 30).astype(int)
    X = rng.normal(0, 30, (30, 2)).repeat(sizes, axis=0) + rng.normal(size=(sizes.sum(), 2))
    benchmark.extra_info["mean inertia"] = compare(
        "default K-means, unequal blobs, 20 seeds",
        library,
        lambda: np.mean([KMEANS[library](30, random_state=s).fit(X).inertia_ for s in range(20)]),
    )


@libraries
def test_mini_batch(compare, benchmark, library):
    X = overlapping(300_000, 16, 64)
    model = (hc if library == OURS else cluster).MiniBatchKMeans(64, random_state=0)
    compare("mini-batch K-means, 300,000 × 16, k=64", library, lambda: model.fit(X))
    benchmark.extra_info["inertia"] = model.inertia_


@libraries
@pytest.mark.parametrize("k", [20, large(50)])
def test_sparse(compare, library, k):
    X = sparse.random_array((10_000, 200_000), density=3e-4, rng=0, format="csr")
    model = KMEANS[library](k, random_state=0)
    compare(f"sparse K-means, 10,000 × 200,000, k={k}", library, lambda: model.fit(X))


@pytest.mark.large
@pytest.mark.parametrize("library", [OURS, "dask-ml"])
def test_dask(compare, library):
    import dask.array as da
    from distributed import Client, wait

    Model = hc.KMeans if library == OURS else pytest.importorskip("dask_ml.cluster").KMeans
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    ):
        X = da.random.default_rng(0).random((1_000_000, 16), chunks=(125_000, 16)).persist()
        wait(X)
        model = Model(64, init=X[:64].compute(), max_iter=10, tol=0)
        compare("K-means on Dask, 1,000,000 × 16, k=64, 10 steps", library, lambda: model.fit(X))
