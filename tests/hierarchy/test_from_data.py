import pytest
from datasets import ratings
from numpy.testing import assert_array_equal
from scipy.cluster import hierarchy as scipy

from hiercluster import hierarchy as hc


@pytest.mark.parametrize("method", ["single", "average", "ward"])
@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_fclusterdata_is_scipy_s(method, metric):
    X = ratings(60, 4)
    for t, criterion in [(0.9, "inconsistent"), (2.1, "distance"), (5, "maxclust")]:
        arguments = X, t, criterion, metric, 3, method
        assert_array_equal(hc.fclusterdata(*arguments), scipy.fclusterdata(*arguments), strict=True)


def test_fclusterdata_needs_a_table():
    with pytest.raises(TypeError, match="row per observation"):
        hc.fclusterdata([1.0, 2.0, 3.0], 1)
