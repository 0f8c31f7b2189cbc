import pickle

import numpy as np
import pytest
from datasets import SHAPES, blobs, uniform
from numpy.testing import assert_allclose, assert_array_equal
from reference.kmeans import squared_distances
from scipy import sparse
from sklearn import cluster

from hiercluster import KMeans, MiniBatchKMeans


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("d", [2, 20])
def test_partial_fit_takes_scikit_learns_steps(form, d):
    X, weights = blobs(900, d), uniform(900, 1)[:, 0]
    ours, theirs = (
        Model(7, init=X[:7], n_init=1, reassignment_ratio=0)
        for Model in (MiniBatchKMeans, cluster.MiniBatchKMeans)
    )
    for rows in np.split(np.arange(900), [300, 301, 500]):
        ours = pickle.loads(pickle.dumps(ours))
        for model in ours, theirs:
            model.partial_fit(form(X[rows]), sample_weight=weights[rows])
        assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-10)
        assert_array_equal(ours.labels_, theirs.labels_)
    assert ours.n_steps_ == 4


@pytest.mark.parametrize("form", [np.asarray, np.float32, sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_the_inertia_is_near_that_of_kmeans(form, metric):
    X = form(blobs(10_000, 8))
    full = KMeans(12, metric=metric, random_state=0).fit(X).inertia_
    model = MiniBatchKMeans(12, metric=metric, random_state=0)
    assert model.fit(X).inertia_ == pytest.approx(full, rel=0.01)
    assert model.set_params(compute_labels=False).fit(X).inertia_ == pytest.approx(full, rel=0.1)
    assert not hasattr(model, "labels_")


@pytest.mark.parametrize("shape", SHAPES)
def test_labels_are_the_nearest_centres(shape):
    X = SHAPES[shape](500, 6)
    model = MiniBatchKMeans(9, batch_size=50, random_state=0).fit(X)
    squared = squared_distances(X, model.cluster_centers_)
    assert_allclose(squared[range(500), model.labels_], squared.min(axis=1), rtol=1e-13)


def test_rows_of_no_weight_are_never_drawn():
    X = np.vstack([uniform(2000, 2), uniform(2000, 2) + 100])
    model = MiniBatchKMeans(4, random_state=0).fit(X, sample_weight=np.repeat([1, 0], 2000))
    assert model.cluster_centers_.max() < 1


def test_a_starved_centre_moves_to_the_rows():
    X, init = uniform(3000, 2), [[0.2, 0.2], [0.8, 0.8], [50, 50]]
    assert MiniBatchKMeans(3, init=init, random_state=0).fit(X).cluster_centers_.max() < 1
    assert MiniBatchKMeans(3, init=init, reassignment_ratio=0).fit(X).cluster_centers_.max() == 50


def test_stopping_rules():
    X = uniform(1000, 2)
    model = MiniBatchKMeans(3, batch_size=100, max_iter=4, max_no_improvement=None, random_state=0)
    assert (model.fit(X).n_steps_, model.n_iter_) == (40, 4)
    assert model.set_params(tol=0.1).fit(X).n_steps_ < 10


def test_unit_scale_reports_the_mean_of_all_the_users_rows_so_far():
    X = np.array([[1.0, 0], [0, 2], [5, 0], [0, 8], [6, 0]])
    model = MiniBatchKMeans(2, init=X[:2], scale="unit").partial_fit(X[:2]).partial_fit(X[2:])
    assert_allclose(model.cluster_centers_, [[4, 0], [0, 5]])
