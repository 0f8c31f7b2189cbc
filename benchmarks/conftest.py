"""What all benchmarks share: the `compare` fixture, the `large` marker and the table of ratios."""

import time
from collections import defaultdict

import pytest

OURS = "hiercluster"
SECONDS_PER_ENTRY = 0.3
SLOW_SECONDS = 1.5  # A call this long is repeated only once: noise is small beside it.
_best_times = defaultdict(dict)


def pytest_addoption(parser):
    parser.addoption("--large", action="store_true", help="add the sizes that take minutes")


def pytest_configure(config):
    config.addinivalue_line("markers", "large: runs only with --large")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--large"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("large")])
        items[:] = [item for item in items if not item.get_closest_marker("large")]


@pytest.fixture
def compare(benchmark):
    """`compare(group, library, call)` times `call()` as one entry, and returns its result.

    Parametrise the test by library, and name ours "hiercluster".
    """

    def run(group, library, call):
        benchmark.group = group
        start = time.perf_counter()
        result = call()
        first = time.perf_counter() - start
        rounds = 1 if first > SLOW_SECONDS else min(max(int(SECONDS_PER_ENTRY / first), 2), 2000)
        benchmark.pedantic(call, rounds=rounds)
        _best_times[group][library] = min(first, benchmark.stats["min"])
        return result

    return run


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section("best times, and how many times faster hiercluster is")
    for group, times in _best_times.items():
        if ours := times.get(OURS):
            peers = (
                f"{name} {t:.3g} s ({t / ours:.1f}×)" for name, t in times.items() if name != OURS
            )
            terminalreporter.line(f"{group}: {ours:.3g} s; {', '.join(peers)}")
