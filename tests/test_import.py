"""What importing the package brings with it."""

import sys

from children import run_python

import hiercluster as hc

# Each of these adds milliseconds to the import, and few programs need it.
SLOW_IN_THE_STANDARD_LIBRARY = {"asyncio", "concurrent", "difflib", "logging", "multiprocessing"}


def test_nothing_heavy_is_imported():
    code = """if True:
        import sys, numpy
        before = set(sys.modules)
        import hiercluster
        print(*set(sys.modules) - before)
    """
    packages = {name.partition(".")[0] for name in run_python("-c", code).split()}
    others = {name for name in packages - sys.stdlib_module_names if "cython" not in name}
    assert others <= {"hiercluster", "_hiercluster", "numpy"}
    assert not packages & SLOW_IN_THE_STANDARD_LIBRARY


def test_numpy_is_the_only_requirement():
    code = """if True:
        import sys
        optional = "scipy sklearn pandas polars matplotlib dask distributed tqdm joblib"
        sys.modules.update(dict.fromkeys(optional.split()))
        import hiercluster as hc
        X = [[0, 0], [0, 1], [9, 0], [9, 1]]
        print(hc.fcluster(hc.linkage(X, "ward"), 2, "maxclust") - 1)
        print(hc.cluster_within(X, 2))
        for name in "AgglomerativeClustering", "DivisiveClustering", "KMeans", "MiniBatchKMeans":
            labels = getattr(hc, name)(2).fit(X).predict(X)
            print(abs(labels - labels[0]))
        assert hc.choose_k(X, k=range(1, 4)).picks["silhouette"] == 2
    """
    assert run_python("-c", code).splitlines() == ["[0 0 1 1]"] * 6


def test_every_public_name_exists_and_is_documented():
    for module in (hc, hc.distance, hc.plot):
        assert [name for name in module.__all__ if not getattr(module, name).__doc__] == []
        assert set(module.__all__) <= set(dir(module))
