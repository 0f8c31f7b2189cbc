"""What all benchmarks share: the `compare` fixture, the `large` marker and the table of ratios."""

import time
import timeit
from collections import defaultdict

import pytest

OURS = "hiercluster"
SECONDS_PER_ENTRY = 0.3
SLOW_SECONDS = 1.5  # A call this long is hardly repeated: noise is small beside it.
SLOWEST_REPEATED_SECONDS = 15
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
def compare(benchmark, request):
    """`compare(group, library, call)` times `call()` as one entry, and returns its result.

    Parametrise the test by library, and name ours "hiercluster".
    """

    def run(group, library, call):
        benchmark.group = group
        if library != OURS and request.node.get_closest_marker("large"):
            # pytest-benchmark must be told the rounds in advance, and this call may take a minute.
            result = benchmark.pedantic(call)
            best = benchmark.stats["min"]
            # The first touch of fresh memory can double a call's time.
            repeats = 2 if best < SLOW_SECONDS else int(best < SLOWEST_REPEATED_SECONDS)
            best = min([best, *timeit.repeat(call, number=1, repeat=repeats)])
        else:
            start = time.perf_counter()
            result = call()
            first = time.perf_counter() - start
            fewest = 1 if first > SLOW_SECONDS else 2 if first > SECONDS_PER_ENTRY else 5
            benchmark.pedantic(call, rounds=min(max(int(SECONDS_PER_ENTRY / first), fewest), 2000))
            best = min(first, benchmark.stats["min"])
        _best_times[group][library] = best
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
