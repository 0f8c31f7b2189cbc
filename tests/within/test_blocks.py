import dask.array as da
import numpy as np
import pytest
from datasets import blobs, uniform
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal

import hiercluster as hc


@pytest.mark.parametrize("method", ["single", "complete", "ward", "centroid"])
@pytest.mark.parametrize(("d", "threshold"), [(2, 1e-9), (2, 0.3), (2, 100), (40, 7)])
def test_blocks_give_the_local_result(method, d, threshold):
    X = blobs(1300, d)
    blocks = da.from_array(X, chunks=((600, 0, 1, 299, 400), d // 2))
    labels = hc.cluster_within(blocks, threshold, method)
    assert_array_equal(labels, hc.cluster_within(X, threshold, method))


def test_on_worker_processes():
    X = blobs(2000, 3)
    with (
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        Client(cluster),
    ):
        labels = hc.cluster_within(da.from_array(X, chunks=(500, 3)), 0.5, "average")
    assert_array_equal(labels, hc.cluster_within(X, 0.5, "average"))


def test_errors_count_rows_from_the_top_of_the_array():
    X = uniform(100, 3)
    X[73, 1] = np.nan
    with pytest.raises(ValueError, match="row 73, column 1"):
        hc.cluster_within(da.from_array(X, chunks=(30, 3)), 0.1)


def test_parameters_are_not_estimated_block_by_block():
    X = uniform(100, 3)
    blocks, V = da.from_array(X, chunks=(30, 3)), X.var(axis=0, ddof=1)
    with pytest.raises(ValueError, match="estimates V"):
        hc.cluster_within(blocks, 0.5, metric="seuclidean")
    labels = hc.cluster_within(blocks, 0.5, metric="seuclidean", V=V)
    assert_array_equal(labels, hc.cluster_within(X, 0.5, metric="seuclidean"))
