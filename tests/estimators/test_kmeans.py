import tracemalloc

import numpy as np
import pandas as pd
import pytest
from datasets import SHAPES, blobs, uniform
from numpy.testing import assert_allclose, assert_array_equal
from reference.kmeans import lloyd, squared_distances
from scipy import sparse
from sklearn import cluster, preprocessing

import hiercluster as hc
from hiercluster import KMeans

allow_few_distinct = pytest.mark.filterwarnings("ignore:Number of distinct clusters")


def assert_consistent(model, X):
    """Labels are the nearest centres, `predict` agrees and the inertia is theirs."""
    squared = squared_distances(X, model.cluster_centers_)
    assert_allclose(squared[range(len(X)), model.labels_], squared.min(axis=1), rtol=1e-13)
    assert_array_equal(model.predict(X), model.labels_)
    assert model.inertia_ == pytest.approx(squared.min(axis=1).sum(), rel=1e-12, abs=0)


@pytest.mark.parametrize("d", [1, 2, 3, 4, 5, 15, 16, 37, 300])
@pytest.mark.parametrize("weighted", [False, True])
def test_given_centres_give_scikit_learns_fit(d, weighted):
    X = blobs(1500, d) / 8 + uniform(1500, d) * 6
    weights = np.random.default_rng(0).integers(0, 4, len(X)) if weighted else None
    ours = KMeans(13, init=X[:13]).fit(X, sample_weight=weights)
    theirs = cluster.KMeans(13, init=X[:13]).fit(X, sample_weight=weights)
    assert_array_equal(ours.labels_, theirs.labels_)
    assert ours.n_iter_ == theirs.n_iter_
    assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-10)
    assert ours.inertia_ == pytest.approx(theirs.inertia_)
    assert ours.distortion_ == pytest.approx(
        theirs.inertia_ / (weights.sum() if weighted else 1500)
    )
    assert_allclose(ours.transform(X), theirs.transform(X), atol=1e-5)
    assert ours.score(X, sample_weight=weights) == pytest.approx(-theirs.inertia_)


@pytest.mark.parametrize("init", ["k-means++", "random"])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("seed", range(3))
def test_without_refinement_a_seed_gives_scikit_learns_fit(init, form, seed):
    X, weights = form(blobs(700, 6, seed)), uniform(700, 1)[:, 0] if seed else None
    ours = KMeans(9, init=init, random_state=seed, refine=False).fit(X, sample_weight=weights)
    theirs = cluster.KMeans(9, init=init, random_state=seed).fit(X, sample_weight=weights)
    assert_array_equal(ours.labels_, theirs.labels_)


@allow_few_distinct
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_every_shape_ends_at_a_fixed_point(shape, dtype):
    for n, d, k in [(5, 6, 5), (300, 1, 7), (700, 3, 20), (500, 9, 70), (400, 40, 6), (99, 7, 1)]:
        X = SHAPES[shape](n, d).astype(dtype)
        model = KMeans(k, tol=0, random_state=0).fit(X)
        assert model.cluster_centers_.dtype == dtype
        assert_consistent(model, X)
        assert len(set(model.labels_)) == min(k, len(np.unique(X, axis=0)))
        if dtype == np.float64:
            for j in set(model.labels_):
                mean = X[model.labels_ == j].mean(axis=0)
                assert_allclose(model.cluster_centers_[j], mean, rtol=1e-12, atol=1e-10)


@pytest.mark.parametrize("d", [2, 8, 33])
def test_ties_go_to_the_first_centre(d):
    X = SHAPES["binary"](1000, d)
    model = KMeans(2, random_state=0).fit(X)
    model.cluster_centers_ = X[:60]
    for form in np.asarray, np.float32, sparse.csr_array:
        assert_array_equal(model.predict(form(X)), squared_distances(X, X[:60]).argmin(axis=1))


def test_rows_beyond_float32_are_predicted():
    model = KMeans(4, random_state=0).fit(blobs(100, 8) * 1e-30)
    X = blobs(100, 8, seed=1) * 10.0 ** np.linspace(-60, 100, 100)[:, None]
    squared = squared_distances(X, model.cluster_centers_)
    assert_allclose(squared[range(100), model.predict(X)], squared.min(axis=1), rtol=1e-14)


@pytest.mark.parametrize(
    ("unit", "offset"), [(1e-42, 0), (1e-25, 0), (1, 1e6), (1e25, 0), (1e37, 0)]
)
def test_float32_rows_of_any_size_get_their_nearest_centre(unit, offset):
    X = (blobs(500, 20) * unit + offset).astype(np.float32)
    model = KMeans(9, random_state=0).fit(X)
    squared = squared_distances(X.astype(float), model.cluster_centers_.astype(float))
    assert_allclose(squared[range(500), model.labels_], squared.min(axis=1), rtol=1e-14)


def test_an_empty_cluster_takes_the_farthest_row():
    X = blobs(200, 5)
    init = np.vstack([X[:3], np.full(5, 1e3)])
    ours, theirs = KMeans(4, init=init).fit(X), cluster.KMeans(4, init=init).fit(X)
    assert_array_equal(ours.labels_, theirs.labels_)
    assert ours.n_iter_ == theirs.n_iter_


@pytest.mark.parametrize("init", [[[0], [1e29]], [[0], [-1]], [[0.5], [-1e35]]])
def test_a_huge_row_leaves_no_trace_in_the_cluster_that_it_quits(init):
    X = np.vstack([[[1e28]], uniform(100, 1)])
    model = KMeans(2, init=init, tol=0).fit(X)
    assert_allclose(np.sort(model.cluster_centers_[:, 0]), [X[1:].mean(), 1e28], rtol=1e-12)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("init", ["k-means++", "random", "random-partition"])
def test_fewer_distinct_rows_than_clusters(form, init):
    X = np.repeat(uniform(3, 6), 11, axis=0)
    with pytest.warns(UserWarning, match=r"distinct clusters \(3\)"):
        model = KMeans(5, init=init, random_state=0).fit(form(X))
    assert model.inertia_ == 0
    assert model.n_iter_ < 10
    assert_allclose(model.cluster_centers_[model.labels_], X, rtol=1e-14)


def test_seeding_sees_groups_that_float32_cannot():
    X = np.repeat(np.arange(10.0)[:, None] + [0, 1e12], 20, axis=0).reshape(-1, 1)
    model = KMeans(20, max_iter=1, refine=False, random_state=0).fit(X)
    assert model.inertia_ == 0


def test_refinement_finds_every_group_where_plain_lloyd_does_not():
    rng = np.random.default_rng(0)
    places = np.indices((7, 7)).reshape(2, -1).T * 6.0
    X = np.repeat(places, 40, axis=0) + rng.normal(size=(49 * 40, 2))
    best = KMeans(49, init=places).fit(X).inertia_
    plain = [KMeans(49, random_state=s, refine=False).fit(X).inertia_ for s in range(8)]
    refined = [KMeans(49, random_state=s).fit(X) for s in range(8)]
    assert np.mean(plain) > 1.05 * best
    for model in refined:
        assert model.inertia_ < 1.001 * best
        assert_consistent(model, X)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_refinement_never_raises_the_inertia(metric):
    for seed in range(10):
        X, weights = blobs(400, 3, seed, centres=25), uniform(400, 1, seed)[:, 0].round(1)
        plain, refined = (
            KMeans(15, random_state=seed, refine=refine, metric=metric).fit(X, None, weights)
            for refine in (False, True)
        )
        assert refined.inertia_ <= plain.inertia_


def test_a_callable_start_is_plain_lloyd_and_cannot_change_the_input():
    X = blobs(300, 4)

    def first_rows(rows, k, random_state):
        chosen = rows[:k].copy()
        rows[:] = 0
        return chosen

    assert_array_equal(
        KMeans(5, init=first_rows).fit_predict(X), KMeans(5, init=X[:5]).fit_predict(X)
    )
    assert_array_equal(X, blobs(300, 4))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_cosine_is_spherical_kmeans(form):
    X = blobs(600, 10) + 9 * uniform(600, 10)
    unit = preprocessing.normalize(X)
    model = KMeans(6, init=X[:6], metric="cosine", tol=0).fit(form(X * (1 + uniform(600, 1))))
    centres, labels = lloyd(unit, unit[:6], model.n_iter_, spherical=True)
    assert_array_equal(model.labels_, labels)
    assert_allclose(model.cluster_centers_, centres, atol=1e-12)
    assert_allclose(model.transform(form(X)), 1 - unit @ centres.T, atol=1e-12)
    assert model.inertia_ == pytest.approx((1 - unit @ centres.T).min(axis=1).sum())


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_sparse_rows_give_the_dense_fit(dtype):
    X = sparse.random_array((500, 900), density=0.03, rng=0, dtype=dtype).tocsr()
    init = X[:7].toarray() + uniform(7, 900) / 100
    ours, dense = KMeans(7, init=init).fit(X), KMeans(7, init=init).fit(X.toarray())
    assert_array_equal(ours.labels_, dense.labels_)
    assert_allclose(ours.cluster_centers_, dense.cluster_centers_, atol=1e-7)
    assert_array_equal(ours.predict(X[:2].tocoo()), ours.labels_[:2])
    assert_array_equal(ours.transform(X[:2]), ours.transform(X)[:2])


@pytest.mark.parametrize("scale", ["standard", "minmax", "robust", "unit"])
def test_scaled_fits_report_centres_in_the_users_units(scale):
    X = blobs(400, 4) * [1, 1000, 0.001, 0] + 5
    scaler = {
        "standard": preprocessing.StandardScaler,
        "minmax": preprocessing.MinMaxScaler,
        "robust": preprocessing.RobustScaler,
        "unit": preprocessing.Normalizer,
    }[scale]().fit(X)
    model = KMeans(5, init=X[:5], scale=scale, tol=0).fit(X)
    plain = KMeans(5, init=scaler.transform(X[:5]), tol=0).fit(scaler.transform(X))
    assert_array_equal(model.labels_, plain.labels_)
    assert_array_equal(model.predict(X[:9]), plain.labels_[:9])
    assert model.score(X) == pytest.approx(-plain.inertia_)
    assert_allclose(model.cluster_centers_, [X[model.labels_ == j].mean(axis=0) for j in range(5)])


def test_data_as_users_hold_it():
    X = SHAPES["ratings"](200, 6)
    expected = KMeans(4, random_state=0).fit(X).cluster_centers_
    forms = X.tolist(), X.astype(np.uint8), np.asfortranarray(X), X.astype(">f8"), pd.DataFrame(X)
    for form in (*forms, np.repeat(X, 2, axis=1)[:, ::2]):
        assert_array_equal(KMeans(4, random_state=0).fit(form).cluster_centers_, expected)


def test_no_table_of_rows_by_centres_is_made():
    X = uniform(20_000, 8)
    tracemalloc.start()
    with hc.options(threads=2):
        KMeans(500, max_iter=3, random_state=0).fit(X).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000 * 500 * 4 / 2  # Half of such a table in float32.


def test_a_job_that_cannot_fit_is_refused():
    X = uniform(20_000, 8)
    model = KMeans(100, max_iter=1).fit(X)
    for method in model.fit, model.transform:
        with hc.options(memory=1e6), pytest.raises(MemoryError, match="rows would fit"):
            method(X)
    with pytest.raises(ValueError, match="columns; the limit"):
        model.fit(sparse.csr_array((200, 2**31)))
