import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import hiercluster as hc
from hiercluster.distance import cdist, pdist

METRICS = ["euclidean", "sqeuclidean", "cityblock", "cosine", "jaccard"]


def documents(n, d, per_row):
    """The last column, which cosine treats apart, is in most rows."""
    rng = np.random.default_rng(0)
    columns = np.minimum(rng.zipf(1.3, (n, per_row)), d) - 1
    rows = np.repeat(np.arange(n), per_row)
    return sparse.coo_array((rng.normal(size=n * per_row), (rows, columns.ravel())), (n, d)).tocsr()


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("n", "d"), [(5, 7), (128, 30), (150, 4001), (70, 4000), (2100, 9)])
def test_the_dense_bits(metric, n, d):
    X = documents(n, d, 5)
    dense = X.toarray()
    assert_array_equal(pdist(X, metric), pdist(dense, metric))
    assert_array_equal(cdist(dense[:3], X, metric), cdist(dense[:3], dense, metric))


@pytest.mark.parametrize("metric", METRICS)
def test_the_dense_tree_and_silhouette(metric):
    X, labels = documents(300, 101, 6), np.arange(300) % 3
    for method in ("single", "complete", "average"):
        found, expected = hc.linkage(X, method, metric), hc.linkage(X.toarray(), method, metric)
        assert_array_equal(found[:, :2], expected[:, :2])
        assert_allclose(found, expected, atol=1e-12)
    assert_array_equal(
        hc.silhouette_samples(X, labels, metric=metric),
        hc.silhouette_samples(X.toarray(), labels, metric=metric),
    )


def test_duplicates_stored_zeros_and_empty_rows():
    parts = np.array([1, 2, 3, 0, 4], np.int8), [2, 0, 2, 1, 0], [0, 3, 4, 4, 5]
    X = sparse.csr_matrix(parts, shape=(4, 3))
    for metric in METRICS:
        assert_array_equal(pdist(X, metric), pdist(X.toarray(), metric))
        assert_array_equal(pdist(X.tocsc(), metric), pdist(X.toarray(), metric))
    assert X.indices.tolist() == [2, 0, 2, 1, 0]


def test_hashed_features_take_no_room():
    X = sparse.csr_array(([3.0, 4.0], [5, 2**40], [0, 1, 2]), shape=(2, 2**41))
    assert pdist(X) == 5


def test_bad_sparse_input():
    X = documents(9, 20, 3)
    with pytest.raises(TypeError, match="toarray"):
        pdist(X, "canberra")
    with pytest.raises(ValueError, match="Rescale"):
        pdist(X * 1e200)
    X.data[X.indptr[4]] = np.nan
    with pytest.raises(ValueError, match=r"NaN\) at row 4"):
        pdist(X)
    X.indices[0] = 20
    with pytest.raises(ValueError, match="damaged"):
        pdist(X)
