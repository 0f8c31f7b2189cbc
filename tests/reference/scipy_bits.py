"""SciPy as the oracle for last bits.

Off x86-64, SciPy's compiler fuses multiplications and additions, and ours does not. There the
distances are compared by tolerance, and SciPy builds its trees from ours.
"""

import platform

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial import distance

import hiercluster as hc

SCIPY_FUSES = platform.machine() not in ("x86_64", "AMD64")


def assert_scipy_s_bits(found, expected):
    if SCIPY_FUSES:
        assert_allclose(found, expected, rtol=1e-12, atol=1e-12)
    else:
        assert_array_equal(found, expected)


def scipy_pdist(X, metric="euclidean"):
    return (hc.distance if SCIPY_FUSES else distance).pdist(X, metric)


def scipy_linkage(y, method="single", metric="euclidean"):
    return hierarchy.linkage(scipy_pdist(y, metric) if np.ndim(y) == 2 else y, method)
