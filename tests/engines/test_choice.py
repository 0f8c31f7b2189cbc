import numpy as np
import pytest
from datasets import blobs, duplicated, far_from_origin, uniform

from hiercluster._engines.choice import choose_space
from hiercluster._engines.geometric import probe, unresolved_share
from hiercluster._threads import start_crew


def never():
    pytest.fail("the data was probed")


def choice_for(X, method):
    with start_crew() as crew:
        probes = lambda: probe(X, "euclidean", crew), lambda: unresolved_share(X, "euclidean")
        return choose_space(method, "euclidean", *X.shape, *probes)


@pytest.mark.parametrize(
    ("method", "metric", "n", "d", "expected"),
    [
        ("ward", "euclidean", 50, 2, "rows"),
        ("ward", "euclidean", 100_000, 2, "kd"),
        ("median", "euclidean", 100_000, 3, "kd"),
        ("complete", "euclidean", 200_000, 2, "kd"),
        ("average", "euclidean", 10**6, 3, "kd"),
        ("ward", "euclidean", 1000, 384, "rows"),
        ("centroid", "euclidean", 15_000, 384, "filtered"),
        ("average", "cosine", 15_000, 384, "filtered"),
        ("weighted", "correlation", 15_000, 100, "filtered"),
        ("average", "euclidean", 15_000, 384, "rows"),
        ("complete", "cosine", 15_000, 3, "rows"),
        ("average", "cityblock", 15_000, 2, "rows"),
    ],
)
def test_clear_cases_need_no_probe(method, metric, n, d, expected):
    assert choose_space(method, metric, n, d, never, lambda: 0) == expected


def test_the_kd_tree_gives_way_to_noise():
    assert choice_for(uniform(20_000, 12), "ward") == "filtered"


@pytest.mark.parametrize("n", [2000, 3001, 9000])
def test_the_filter_is_avoided_where_float32_is_blind(n):
    assert choice_for(uniform(n, 40) + 1e8, "ward") == "filtered"
    assert choice_for(duplicated(n, 40), "ward") == "filtered"
    assert choice_for(far_from_origin(n, 40), "ward") == "rows"


def test_the_kd_tree_wins_on_structure():
    low_rank = uniform(20_000, 4) @ np.random.default_rng(1).normal(size=(4, 16))
    assert choice_for(low_rank, "ward") == "kd"
    assert choice_for(blobs(20_000, 16, centres=200), "ward") == "kd"
