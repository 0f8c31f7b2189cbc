import functools

from scipy_suite import run_scipy_tests

from hiercluster import distance

SCIPY_TESTS = "scipy.spatial.tests.test_distance"
SCIPY_MODULE = "scipy.spatial.distance"
EXCLUDED = {}


def replacements():
    from scipy.spatial import distance as scipy_distance

    def leaving_private_metrics(ours, theirs):
        """Names like "test_cosine" ask for SciPy's slow reference, which its tests hold us to."""

        @functools.wraps(ours)
        def function(*args, **kwargs):
            names = [x for x in (*args, kwargs.get("metric")) if isinstance(x, str)]
            is_private = any(name.startswith("test_") for name in names)
            return (theirs if is_private else ours)(*args, **kwargs)

        return function

    functions = {name: getattr(distance, name) for name in distance.__all__}
    for name in ("pdist", "cdist"):
        functions[name] = leaving_private_metrics(functions[name], getattr(scipy_distance, name))
    return functions


def test_scipy_s_own_distance_tests_pass():
    run_scipy_tests(__file__)
