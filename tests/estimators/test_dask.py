import os
import pickle
import threading

import dask
import dask.array as da
import numpy as np
import pytest
from datasets import blobs, uniform
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal
from reference.kmeans import inertia
from scipy import sparse
from scipy.cluster import hierarchy
from sklearn.metrics import adjusted_rand_score

import hiercluster as hc
from hiercluster import KMeans, MiniBatchKMeans
from hiercluster._dask import compute, task
from hiercluster._kmeans.distributed import DaskData
from hiercluster._kmeans.distributed_top_down import split_dask_top_down
from hiercluster._kmeans.inputs import Geometry
from hiercluster._kmeans.top_down import split_top_down
from hiercluster._scaling import Scaling
from hiercluster._threads import start_crew

X = blobs(1200, 6)
CHUNKS = ((500, 0, 1, 699), (4, 2))


@pytest.fixture(autouse=True)
def no_threads():
    with dask.config.set(scheduler="synchronous"):
        yield


def assert_same_fit(ours, local):
    assert_array_equal(ours.labels_.compute(), local.labels_)
    assert_allclose(ours.cluster_centers_, local.cluster_centers_, atol=1e-9)
    assert ours.inertia_ == pytest.approx(local.inertia_)
    assert ours.n_iter_ == local.n_iter_


def top_down(table, k):
    with start_crew() as crew:
        return split_dask_top_down(DaskData(table, None, Geometry(Scaling(), False), crew), k, 0)


@pytest.mark.parametrize(
    "options",
    [{}, {"metric": "cosine"}, *({"scale": s} for s in ("standard", "minmax", "robust", "unit"))],
)
def test_given_centres_give_the_local_result(options):
    rows, weights = da.from_array(X, CHUNKS), uniform(1200, 1)[:, 0].round(1)
    ours = KMeans(7, init=X[:7], **options).fit(rows, sample_weight=weights)
    local = KMeans(7, init=X[:7], **options).fit(X, sample_weight=weights)
    assert_same_fit(pickle.loads(pickle.dumps(ours)), local)
    assert_array_equal(local.predict(rows).compute(), local.labels_)
    assert_allclose(local.transform(rows).compute(), local.transform(X))
    assert local.score(rows) == pytest.approx(local.score(X))


def test_sparse_blocks():
    rows = da.from_array(X, (500, 6)).map_blocks(sparse.csr_matrix)
    assert_same_fit(KMeans(7, init=X[:7]).fit(rows), KMeans(7, init=X[:7]).fit(X))
    assert KMeans(12, random_state=0).fit(rows).distortion_ < 6.1


def test_empty_clusters_many_blocks_and_unknown_chunks():
    init = np.vstack([X[:3], np.full((2, 6), 1e3)])
    rows = da.from_array(X.astype(np.float32), (60, 6))
    ours = KMeans(5, init=init).fit(rows[rows[:, 0] > -9])
    local = KMeans(5, init=init).fit(X[X[:, 0] > -9].astype(np.float32))
    assert_same_fit(ours, local)
    assert ours.cluster_centers_.dtype == np.float32


@pytest.mark.parametrize("Model", [KMeans, MiniBatchKMeans])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_the_default_start_finds_the_groups_of_sorted_rows(Model, metric):
    local = KMeans(12, metric=metric, random_state=0).fit(X)
    rows = da.from_array(X[local.labels_.argsort()], (300, 6))
    model = Model(12, metric=metric, random_state=0, max_iter=10).fit(rows)
    assert model.inertia_ == pytest.approx(local.inertia_, rel=0.01)


def test_top_down_matches_the_local_tree():
    ours, local = top_down(da.from_array(X, CHUNKS), 12), split_top_down(X, 12, 0)
    labels = ours.labels.compute()
    assert adjusted_rand_score(labels, local.labels) > 0.99
    assert_array_equal(np.bincount(labels), ours.sizes)
    assert_allclose(ours.centres, [X[labels == j].mean(axis=0) for j in range(12)])
    assert hierarchy.is_valid_linkage(ours.linkage_matrix)
    nodes = hierarchy.to_tree(ours.linkage_matrix, rd=True)[1][12:]
    heights = [np.sqrt(2 * inertia(X[np.isin(labels, node.pre_order())])) for node in nodes]
    assert_allclose(ours.linkage_matrix[:, 2], heights)
    assert hierarchy.is_monotonic(ours.linkage_matrix)


def test_top_down_finds_one_odd_row_and_no_more():
    rows = np.full((5000, 2), 0.1)
    rows[4001] = 7
    assert sorted(top_down(da.from_array(rows, 2000), 2).sizes) == [1, 4999]
    assert top_down(da.from_array(rows, 2000), 1).sizes == [5000]
    with pytest.raises(ValueError, match="only 2 distinct rows"):
        top_down(da.from_array(rows, 2000), 3)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_silhouettes_are_the_local_ones(metric):
    rows, labels = da.from_array(X, CHUNKS), KMeans(5, random_state=0).fit_predict(X) * 3
    ours = hc.silhouette(rows, da.from_array(labels, 100), metric=metric)
    assert_allclose(ours, hc.silhouette(X, labels, metric=metric), atol=1e-12)
    sampled = {"sample_size": 100, "random_state": 0, "metric": metric}
    expected = hc.silhouette_score(X, labels, **sampled)
    assert hc.silhouette_score(rows, labels, **sampled) == pytest.approx(expected)
    with pytest.raises(ValueError, match="estimates V"):
        hc.silhouette(rows, labels, metric="seuclidean")


def test_errors_name_the_row_in_the_whole_array():
    bad = X.copy()
    bad[800, 5] = np.nan
    rows, model = da.from_array(bad, CHUNKS), KMeans(2).fit(X)
    for call in (
        lambda: KMeans(2).fit(rows),
        lambda: KMeans(2, scale="standard").fit(rows),
        lambda: model.predict(rows).compute(),
        lambda: hc.silhouette(rows, model.labels_),
    ):
        with pytest.raises(ValueError, match="row 800, column 5"):
            call()
    with pytest.raises(ValueError, match=r"negative weight .* row 1000"):
        KMeans(2).fit(da.from_array(X, CHUNKS), sample_weight=999 - da.arange(1200))


def misaligned_copy(value):
    """What unpickling makes of buffers that start anywhere in a message."""
    buffers = []
    header = pickle.dumps(value, 5, buffer_callback=buffers.append)
    return pickle.loads(header, buffers=[memoryview(b"0" + bytes(b))[1:] for b in buffers])


def test_tasks_and_their_results_are_aligned():
    def send_back(planes):
        assert planes[0].normals.flags.aligned
        return misaligned_copy(planes)

    planes = misaligned_copy([split_top_down(blobs(50, 3), 4, 0).planes])
    assert not planes[0].normals.flags.aligned
    (returned,) = compute(task(send_back, planes))[0]
    assert returned.normals.flags.aligned
    assert_array_equal(returned.normals, planes[0].normals)


@pytest.mark.parametrize("scale", [None, "standard"])
@pytest.mark.parametrize(
    "Model", [KMeans, MiniBatchKMeans, hc.DivisiveClustering, hc.AgglomerativeClustering]
)
def test_a_model_that_arrives_misaligned_predicts(Model, scale):
    X = blobs(200, 3)
    model = Model(4, scale=scale).fit(X)
    assert_array_equal(misaligned_copy(model).predict(X), model.predict(X))


def test_a_cluster_gives_the_same_fit_though_a_worker_is_killed(monkeypatch):
    table = uniform(4000, 3)
    local = KMeans(8, init=table[:8], max_iter=8).fit(table)
    groups, passes = DaskData.groups, []
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        Client(cluster) as client,
    ):
        pids = list(client.run(os.getpid).values())

        def groups_with_a_death(*arguments):
            passes.append(client.has_what())
            if len(passes) == 3:
                threading.Timer(0.002, os.kill, (pids[0], 9)).start()
            return groups(*arguments)

        monkeypatch.setattr(DaskData, "groups", groups_with_a_death)
        rows = da.from_array(table, (500, 3))
        assert_same_fit(KMeans(8, init=table[:8], max_iter=8).fit(rows), local)
        assert all(passes[0].values()), "both workers should hold blocks"
        assert pids[0] not in client.run(os.getpid).values()
        assert MiniBatchKMeans(8, max_iter=2).fit(rows).inertia_ < 1.2 * local.inertia_
        assert top_down(rows, 3).sizes.sum() == 4000
        expected = hc.silhouette_score(table, local.labels_)
        assert hc.silhouette_score(rows, local.labels_) == pytest.approx(expected)
