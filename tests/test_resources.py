"""Failed allocations raise, and repeated calls keep nothing."""

import gc
import sys
import threading
import tracemalloc

import numpy as np
import pytest
from children import call_in_child
from workloads import WORKLOADS

import hiercluster as hc
from hiercluster import _machine


def call_under_rising_caps(names, growth):
    import resource

    # NumPy 2.4 itself crashes if a ufunc cannot get its buffer. One this small needs no new page.
    np.setbufsize(16)
    unlimited = resource.getrlimit(resource.RLIMIT_AS)
    for name in names:
        workload = WORKLOADS[name]
        data, room, found = workload.input(), 20_000, None
        # The budget is set high, so that the allocations themselves are what fails.
        with hc.options(memory=1e12, threads=2):
            expected = workload.digest(data)
            while found is None:
                in_use = 1024 * _machine._field("/proc/self/status", "VmSize:")
                resource.setrlimit(resource.RLIMIT_AS, (int(in_use + room), unlimited[1]))
                try:
                    found = workload.digest(data)
                except MemoryError:
                    room *= growth
                finally:
                    resource.setrlimit(resource.RLIMIT_AS, unlimited)
        assert found == expected, name
        print(room > 20_000, flush=True)


@pytest.mark.unsanitized
@pytest.mark.skipif(sys.platform != "linux", reason="the cap is enforced only on Linux")
def test_a_failed_allocation_raises_memory_error():
    # These make glibc ask the system for each block, rather than reuse what it holds.
    malloc = {"MALLOC_MMAP_THRESHOLD_": "4096", "MALLOC_ARENA_MAX": "1"}
    did_fail = call_in_child(call_under_rising_caps, list(WORKLOADS), 2, **malloc).split()
    assert did_fail.count("True") > 0.8 * len(WORKLOADS)


def held_after(call, repeats):
    for _ in range(repeats):
        call()
    gc.collect()
    return tracemalloc.get_traced_memory()[0]


@pytest.fixture
def _tracing():
    gc.freeze()  # Collections then take no time.
    tracemalloc.start()
    yield
    tracemalloc.stop()
    gc.unfreeze()


@pytest.mark.usefixtures("_tracing")
@pytest.mark.parametrize("name", WORKLOADS)
def test_a_call_keeps_no_array(name):
    data = WORKLOADS[name].input()
    with hc.options(threads=1):
        before = held_after(lambda: WORKLOADS[name].call(data), 1)
        assert held_after(lambda: WORKLOADS[name].call(data), 2) - before < 8000


@pytest.mark.usefixtures("_tracing")
def test_ten_thousand_small_calls_keep_nothing():
    X = WORKLOADS["pdist"].make_input(8)

    def four_calls():
        Z = hc.linkage(hc.distance.pdist(X), "ward")
        hc.fcluster(Z, 2, "maxclust")
        hc.linkage(X, "single")

    before = held_after(four_calls, 100)
    assert held_after(four_calls, 2500) - before < 2500 * 8


def test_threads_are_reused():
    data, before = WORKLOADS["pdist"].input(), threading.active_count()
    with hc.options(threads=3):
        for _ in range(300):
            hc.distance.pdist(data)
    assert threading.active_count() - before < 30
