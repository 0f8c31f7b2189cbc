import numpy as np
import pytest
from datasets import blobs
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import preprocessing

from hiercluster._scaling import SCALES, fit_scaling

SCALERS = {
    "standard": preprocessing.StandardScaler,
    "minmax": preprocessing.MinMaxScaler,
    "robust": preprocessing.RobustScaler,
}


@pytest.mark.parametrize("scale", SCALERS)
def test_columns_scale_as_in_scikit_learn_skipping_gaps(scale):
    X = blobs(50, 4)
    X[::7, 1] = np.nan
    scaling = fit_scaling(scale, X)
    assert_allclose(scaling.apply(X), SCALERS[scale]().fit_transform(X), atol=1e-12)
    assert_allclose(scaling.undo(scaling.apply(X)), X, atol=1e-12)


@pytest.mark.parametrize("scale", SCALERS)
def test_a_constant_column_becomes_zero_and_an_empty_one_stays_empty(scale):
    X = blobs(31, 3)
    X[:, 0], X[:, 2] = 1e9 + 0.1, np.nan
    scaled = fit_scaling(scale, X).apply(X)
    assert_array_equal(scaled[:, 0], 0)
    assert np.isnan(scaled[:, 2]).all()


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("factor", [1e-200, 1e200])
def test_the_units_do_not_matter(scale, factor):
    X = blobs(30, 3)
    scaled = fit_scaling(scale, X * factor).apply(X * factor)
    assert_allclose(scaled, fit_scaling(scale, X).apply(X), atol=1e-12)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_unit_rows_dense_and_sparse(dtype):
    X = np.array([[0, 0], [3, -4], [0, 2], [0, 0]], dtype)
    expected = [[0, 0], [0.6, -0.8], [0, 1], [0, 0]]
    scaling = fit_scaling("unit", X)
    for scaled in scaling.apply(X), scaling.apply(sparse.csr_array(X)).toarray():
        assert scaled.dtype == dtype
        assert_allclose(scaled, expected, rtol=1e-6)
    assert_allclose(scaling.apply(np.array([[3, np.nan, 4]])), [[0.6, np.nan, 0.8]])


def test_refusals():
    with pytest.raises(ValueError, match="Did you mean 'standard'"):
        fit_scaling("standardize", blobs(5, 2))
    with pytest.raises(ValueError, match="sparse rows dense"):
        fit_scaling("standard", sparse.eye_array(3, format="csr"))


@pytest.mark.parametrize("scale", ["standard", "minmax", "robust"])
@pytest.mark.filterwarnings("error")
def test_a_range_that_overflows_is_refused(scale):
    with pytest.raises(ValueError, match="too large a value in column 1"):
        fit_scaling(scale, np.array([[0, -1.7e308], [1, 1.7e308]]))
