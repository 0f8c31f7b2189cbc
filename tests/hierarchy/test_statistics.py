import numpy as np
import pytest
from datasets import blobs
from numpy.testing import assert_allclose, assert_array_equal
from reference.trees import chain, sample_trees
from scipy.cluster import hierarchy as scipy
from scipy.spatial.distance import pdist

from hiercluster import hierarchy as hc
from hiercluster import options

SAMPLES = list(sample_trees(shapes=("uniform", "ratings", "duplicated", "widening_line")))


def test_statistics_are_scipy_s():
    for _, Z in SAMPLES:
        assert_array_equal(hc.maxdists(Z), scipy.maxdists(Z), strict=True)
        assert_array_equal(hc.leaves_list(Z), scipy.leaves_list(Z), strict=True)
        assert_array_equal(hc.to_mlab_linkage(Z), scipy.to_mlab_linkage(Z), strict=True)
        assert_array_equal(hc.from_mlab_linkage(scipy.to_mlab_linkage(Z)), Z, strict=True)
        for depth in (0, 1, 2, 5, 1000):
            R = scipy.inconsistent(Z, depth)
            assert_array_equal(hc.inconsistent(Z, depth), R, strict=True)
        assert_array_equal(hc.maxinconsts(Z, R), scipy.maxinconsts(Z, R))
        for column in range(4):
            assert_array_equal(hc.maxRstat(Z, R, column), scipy.maxRstat(Z, R, column))


def test_cophenet_is_scipy_s():
    for X, Z in SAMPLES:
        expected, distances = scipy.cophenet(Z, pdist(X))
        correlation, also = hc.cophenet(Z, pdist(X))
        assert correlation == pytest.approx(expected, abs=1e-13)
        assert_array_equal(also, distances)
        assert_array_equal(hc.cophenet(Z), distances, strict=True)


@pytest.mark.parametrize("method", ["single", "ward"])
def test_cophenet_does_not_depend_on_the_threads(method):
    y = pdist(blobs(1500, 3))
    Z = scipy.linkage(y, method)
    correlations = set()
    for threads in (1, 3):
        with options(threads=threads):
            correlation, distances = hc.cophenet(Z, y)
        assert_array_equal(distances, scipy.cophenet(Z))
        correlations.add(correlation)
    assert list(correlations) == [pytest.approx(np.corrcoef(y, distances)[0, 1], abs=1e-13)]


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_extreme_units_only_scale_the_statistics(unit):
    X, Z = SAMPLES[2]
    scaled = Z * [1, 1, unit, 1]
    assert_allclose(hc.inconsistent(scaled) / [unit, unit, 1, 1], hc.inconsistent(Z), rtol=1e-6)
    expected = hc.cophenet(Z, pdist(X))[0]
    assert hc.cophenet(scaled, pdist(X) * unit)[0] == pytest.approx(expected, abs=1e-13)


def test_cophenetic_correlation_holds_far_from_zero_and_is_nan_for_constants():
    Z, y = chain(30), np.random.default_rng(0).integers(0, 9, 435) + hc.cophenet(chain(30))
    shifted = hc.cophenet(Z + np.array([0, 0, 1e12, 0]), y + 1e12)[0]
    assert shifted == pytest.approx(hc.cophenet(Z, y)[0], abs=1e-12)
    assert np.isnan(hc.cophenet(Z, np.full(435, 0.1))[0])
    Z[:, 2] = 0.1
    assert np.isnan(hc.cophenet(Z, y)[0])


def test_cophenet_checks_the_distances():
    with pytest.raises(ValueError, match="6 condensed distances"):
        hc.cophenet(chain(4), [1.0, 2.0, 3.0])
    with pytest.raises(ValueError, match=r"NaN\) at position 4"):
        hc.cophenet(chain(4), [1, 2, 3, 4, np.nan, 6])
    with pytest.raises(MemoryError, match="would fit"):
        hc.cophenet(chain(1_000_000))
