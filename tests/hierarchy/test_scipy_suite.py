import scipy.cluster.hierarchy
from scipy_suite import run_scipy_tests

from hiercluster import hierarchy

# The module became a package, with its tests inside, in SciPy 1.18.
SCIPY_TESTS = f"{scipy.cluster.hierarchy.__package__}.tests.test_hierarchy"
SCIPY_MODULE = "scipy.cluster.hierarchy"
EXCLUDED = {"test_Heap*": "SciPy's private part: its heap."}


def replacements():
    return {name: getattr(hierarchy, name) for name in hierarchy.__all__}


def test_scipy_s_own_hierarchy_tests_pass():
    run_scipy_tests(__file__)
