"""Generated input against SciPy and scikit-learn.

The default run is seeded and quick. `pytest --hypothesis-profile thorough` searches at length.
"""

import contextlib
import functools
import re

import numpy as np
import pytest
import scipy.cluster.hierarchy as sch
import sklearn.cluster
import sklearn.metrics
from hypothesis import assume, given, reject
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal
from reference.kmeans import squared_distances
from reference.scipy_bits import scipy_pdist
from reference.trees import partition
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform
from strategies import ENGINES, containers, engine, engines, seeds, tables, threads, units
from threadpoolctl import ThreadpoolController

import hiercluster as hc
from hiercluster.distance._metrics import METRICS

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*uncondensed distance matrix", "ignore:Number of distinct clusters"
)

ANY_METRIC = ["single", "complete", "average", "weighted"]
REDUCIBLE = [*ANY_METRIC, "ward"]
METHODS = [*REDUCIBLE, "centroid", "median"]
# The power of the data's unit that each metric's distances have.
DEGREES = {
    "euclidean": 1,
    "sqeuclidean": 2,
    "cityblock": 1,
    "chebyshev": 1,
    "cosine": 0,
    "correlation": 0,
    "canberra": 0,
    "hamming": 0,
}
thread_pools = functools.cache(ThreadpoolController)


def metrics_for(method):
    others = st.sampled_from(list(DEGREES)) if method in ANY_METRIC else st.nothing()
    return st.just("euclidean") | others


def scipy_distances(X, metric):
    """Rejects the examples that SciPy gets wrong or cannot answer."""
    assume(metric != "correlation" or np.ptp(X, axis=1).all())
    y = scipy_pdist(X, metric)
    assume(np.isfinite(y).all())
    return y


@contextlib.contextmanager
def extreme_values_may_be_refused(X):
    try:
        yield
    except ValueError as error:
        sizes = np.abs(X[X != 0])
        if re.search("[Rr]escale|units", str(error)) and (
            sizes.max() > 1e100 or sizes.min() < 1e-100
        ):
            reject()
        raise


def assert_same_tree(found, expected, noise=0.0):
    assert_array_equal(found[:, [0, 1, 3]], expected[:, [0, 1, 3]])
    tolerance = 1e-12 * np.abs(expected[:, 2]).max() + noise
    assert_allclose(found[:, 2], expected[:, 2], rtol=0, atol=tolerance)


@given(tables(), st.sampled_from(METHODS), units, st.booleans(), threads, st.data())
def test_linkage_from_distances(X, method, unit, is_square, n_threads, data):
    y = scipy_distances(X, data.draw(metrics_for(method)))
    if method in ANY_METRIC and data.draw(st.booleans()):
        y = y - 2 * y.max()
        assume(y.min() < -1e-9)
    assume(np.abs(y).max() < 1e50 and np.abs(y[y != 0]).min(initial=1) > 1e-50)
    given_y = data.draw(containers((squareform(y) if is_square else y) * unit))
    with engine(data.draw(engines), X), hc.options(threads=n_threads):
        Z = hc.linkage(given_y, method, "precomputed")
    assert_array_equal(Z, sch.linkage(y, method) * [1, 1, unit, 1])


@pytest.mark.parametrize("name", ENGINES)
@given(tables(), st.sampled_from(METHODS), units, threads, st.data())
def test_linkage_from_observations(name, X, method, unit, n_threads, data):
    metric = data.draw(metrics_for(method))
    expected = sch.linkage(scipy_distances(X, metric), method)
    given_X = data.draw(containers(X * unit))
    with engine(name, X), hc.options(threads=n_threads), extreme_values_may_be_refused(X * unit):
        Z = hc.linkage(given_X, method, metric)
    for _ in range(DEGREES[metric]):
        Z[:, 2] /= unit
    assert_same_tree(Z, expected, 0 if DEGREES[metric] else (X.shape[1] + 4) * 2.0**-52)


@given(tables(), st.sampled_from(REDUCIBLE), engines, st.floats(0, 1), st.data())
def test_cluster_within(X, method, name, quantile, data):
    metric = data.draw(metrics_for(method))
    y = scipy_distances(X, metric)
    Z = sch.linkage(y, method)
    threshold = np.quantile(Z[:, 2], quantile, method="lower")
    if method != "single":
        threshold = threshold * (1 + 1e-7) + (0 if DEGREES[metric] else 1e-10)
    with engine(name, X):
        labels = hc.cluster_within(X, threshold, method, metric)
    ordered = np.sort(y)
    if method == "single" or (np.diff(ordered) > 1e-12 * ordered[1:]).all():
        assert partition(labels) == partition(sch.fcluster(Z, threshold, "distance"))
    else:
        assert_nothing_left_to_merge(X, squareform(y), labels, threshold, method)


def assert_nothing_left_to_merge(X, D, labels, threshold, method):
    members = np.eye(labels.max() + 1, dtype=bool)[labels].T
    sizes = members.sum(axis=1)
    if method == "ward":
        centres = members @ (X - X[0]) / sizes[:, None]
        between = cdist(centres, centres) * np.sqrt(2 / (1 / sizes + 1 / sizes[:, None]))
    elif method == "average":
        between = members @ D @ members.T / np.outer(sizes, sizes)
    else:
        # Weighted linkage lies somewhere below the farthest pair.
        farthest = np.array([D[rows].max(axis=0) for rows in members])
        between = np.array([farthest[:, rows].max(axis=1) for rows in members])
        assert method == "weighted" or between.diagonal().max() <= threshold
    slack = 1e-14 * D.max() if method == "ward" else 0
    assert (squareform(between, checks=False) >= threshold * (1 - 1e-9) - slack).all()


@given(tables(), st.sampled_from(list(DEGREES)), st.data())
def test_distances(X, metric, data):
    y = scipy_distances(X, metric)
    assert_array_equal(hc.distance.pdist(data.draw(containers(X)), metric), y)
    split = data.draw(st.integers(0, len(X)))
    assert_array_equal(
        hc.distance.cdist(X[:split], X[split:], metric), squareform(y)[:split, split:]
    )
    if metric in ("euclidean", "sqeuclidean", "cityblock", "cosine"):
        assert_array_equal(hc.distance.pdist(sparse.csr_array(X), metric), y)


@given(tables(most=100), st.sampled_from(REDUCIBLE), st.integers(1, 30), st.floats(0, 1))
def test_functions_of_a_tree(X, method, k, quantile):
    Z = sch.linkage(X, method)
    for t, criterion in [(k, "maxclust"), (np.quantile(Z[:, 2], quantile), "distance")]:
        assert_array_equal(hc.fcluster(Z, t, criterion), sch.fcluster(Z, t, criterion))
    for name in ("cophenet", "leaves_list", "maxdists", "is_monotonic", "to_mlab_linkage"):
        assert_array_equal(getattr(hc, name)(Z), getattr(sch, name)(Z))
    assert_allclose(hc.inconsistent(Z, k)[:, [0, 2]], sch.inconsistent(Z, k)[:, [0, 2]], 1e-12)
    assert hc.dendrogram(Z, no_plot=True)["dcoord"] == sch.dendrogram(Z, no_plot=True)["dcoord"]
    D = squareform(pdist(X))
    ours, theirs = (
        sch.leaves_list(module.optimal_leaf_ordering(Z, pdist(X))) for module in (hc, sch)
    )
    assert D[ours[:-1], ours[1:]].sum() <= D[theirs[:-1], theirs[1:]].sum() * (1 + 1e-6)


@given(tables(least=3), st.sampled_from(list(DEGREES)), st.integers(2, 40), seeds)
def test_silhouettes(X, metric, k, seed):
    labels = np.random.default_rng(seed).permutation(len(X)) % min(k, len(X) - 1)
    D = squareform(scipy_distances(X, metric))
    expected = sklearn.metrics.silhouette_samples(D, labels, metric="precomputed")
    assert_allclose(hc.silhouette_samples(D, labels, metric="precomputed"), expected, atol=1e-12)
    assume(DEGREES[metric] or np.median(D) > 1e-3)
    assert_allclose(hc.silhouette_samples(X, labels, metric=metric), expected, atol=1e-9)


@given(tables(), st.sampled_from(["single", "complete", "average", "ward"]), st.data())
def test_agglomerative_clustering(X, linkage, data):
    k = data.draw(st.integers(1, len(X)))
    expected = sklearn.cluster.AgglomerativeClustering(k, linkage=linkage).fit(X)
    model = hc.AgglomerativeClustering(k, linkage=linkage).fit(data.draw(containers(X)))
    assert_array_equal(model.children_, expected.children_)
    assert_array_equal(model.labels_, expected.labels_)
    assert_array_equal(model.labels_[model.medoid_indices_], np.arange(k))


@given(tables(), st.sampled_from(["kmeans", "diana"]), seeds, st.data())
def test_divisive_clustering(X, method, seed, data):
    k = data.draw(st.integers(1, len(X)))
    model = hc.DivisiveClustering(k, method=method, random_state=seed).fit(X)
    Z = model.linkage_matrix_
    assert sch.is_valid_linkage(Z)
    assert sch.is_monotonic(Z)
    assert partition(model.labels_) == partition(model.tree_.cut(n_clusters=k))
    if method == "diana":
        assert Z[-1, 2] == scipy_pdist(X).max()
    else:
        assert Z[-1, 2] == pytest.approx(np.sqrt(2 * np.sum(pdist(X) ** 2) / len(X)), 1e-6, 1e-9)


@pytest.mark.parametrize("estimator", [hc.KMeans, hc.MiniBatchKMeans])
@given(
    tables(most=1500),
    st.sampled_from(["k-means++", "random", "random-partition"]),
    st.sampled_from([np.asarray, sparse.csr_array]),
    seeds,
    st.data(),
)
def test_k_means_gives_each_row_its_nearest_centre(estimator, X, init, form, seed, data):
    k = data.draw(st.integers(1, min(len(X), 70)))
    weights = data.draw(st.sampled_from([None, np.arange(1, len(X) + 1) % 3]))
    assume(weights is None or np.count_nonzero(weights) >= k)
    model = estimator(k, init=init, n_init=1, random_state=seed)
    model.fit(form(X), sample_weight=weights)
    squares = squared_distances(X, model.cluster_centers_)
    own = squares[np.arange(len(X)), model.labels_]
    # Sparse rows go through dot products, whose error follows the rows' lengths.
    noise = 0 if form is np.asarray else 1e-13 * np.square(X).sum(axis=1)
    assert (own <= squares.min(axis=1) * (1 + 1e-12) + noise).all()
    inertia = own.sum() if weights is None else own @ weights
    assert model.inertia_ == pytest.approx(inertia, 1e-9, 2 * np.sum(noise) + 1e-20)
    assert_array_equal(model.predict(form(X)), model.labels_)


@given(st.integers(50, 1500), st.integers(1, 70), st.integers(1, 25), seeds)
def test_k_means_follows_scikit_learn_from_the_same_centres(n, d, k, seed):
    X = np.random.default_rng(seed).normal(size=(n, d))
    with thread_pools().limit(limits=1):
        expected = sklearn.cluster.KMeans(k, init=X[:k], n_init=1).fit(X)
    model = hc.KMeans(k, init=X[:k]).fit(X)
    assert_array_equal(model.labels_, expected.labels_)
    assert_allclose(model.cluster_centers_, expected.cluster_centers_, atol=1e-12)
    assert model.n_iter_ == expected.n_iter_


_EDGES = [0.0, -0.0, 1.0, -1.0, 5e-324, 1e-310, 1e-160, 1e139, 1e155, 1.7e308, -1.7e308]
wild_arrays = arrays(
    np.float64,
    array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=3)
    | st.tuples(st.integers(2, 40), st.integers(1, 4))
    | st.sampled_from([(3,), (6,), (45,)]),
    elements=st.sampled_from(_EDGES) | st.floats(-9, 9) | st.floats(),
)


@given(wild_arrays, st.sampled_from(METHODS), st.sampled_from(list(METRICS)), engines)
def test_any_array_gives_a_sound_tree_or_a_clear_error(X, method, metric, name):
    try:
        with engine(name if X.ndim == 2 else "usual", X):
            Z = hc.linkage(X, method, metric if method in ANY_METRIC else "euclidean")
    except (ValueError, TypeError):
        return
    assert np.isfinite(Z).all()
    assert sch.is_valid_linkage(np.abs(Z))


@given(
    wild_arrays,
    st.sampled_from(
        [
            hc.AgglomerativeClustering,
            functools.partial(hc.DivisiveClustering, random_state=0),
            functools.partial(hc.DivisiveClustering, method="diana"),
            functools.partial(hc.KMeans, random_state=0),
            functools.partial(hc.KMeans, random_state=0, metric="cosine"),
            functools.partial(hc.MiniBatchKMeans, random_state=0),
        ]
    ),
    st.sampled_from([None, None, "standard", "minmax", "robust", "unit"]),
    st.integers(1, 4),
)
def test_any_array_gives_a_sound_model_or_a_clear_error(X, estimator, scale, k):
    try:
        model = estimator(k, scale=scale).fit(X)
    except ValueError:
        return
    assert np.isfinite(model.cluster_centers_).all()
    with extreme_values_may_be_refused(X):
        assert set(model.labels_) | set(model.predict(X)) <= set(range(k))
