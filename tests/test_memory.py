"""The memory budget, and the limits that the machine and its container set."""

import math
import os
import re
import sys

import numpy as np
import pytest
from datasets import uniform

import hiercluster as hc
from hiercluster import _machine, _memory

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="control groups are Linux's")


def test_a_refusal_says_what_would_fit():
    with hc.options(memory=1e6):
        with pytest.raises(MemoryError, match=r"16 MB for 2,000 .* 1 MB is allowed") as refusal:
            hc.distance.pdist(uniform(2000, 2))
        most = int(re.search(r"At most (\d+)", str(refusal.value))[1])
        assert 0.9e6 < hc.distance.pdist(uniform(most, 2)).nbytes <= 1e6
        with pytest.raises(MemoryError):
            hc.distance.pdist(uniform(most + 1, 2))


def test_the_default_budget_is_most_of_what_is_free(monkeypatch):
    monkeypatch.setattr(_machine, "free_memory", lambda: 1e8)
    assert _memory.fits(8e7)
    with pytest.raises(MemoryError, match="90 MB is free"):
        hc.distance.pdist(uniform(5000, 2))


def test_a_job_too_large_for_any_machine_is_refused():
    with pytest.raises(MemoryError, match="TB for 4,000,000"):
        hc.distance.pdist(np.zeros((4_000_000, 1)))


def test_this_machine_has_plausible_limits():
    assert 1 <= _machine.cpu_count() <= os.cpu_count()
    assert 1e7 < _machine.free_memory() < 1e14


@pytest.fixture
def system_files(monkeypatch):
    """Stands in for a machine with 64 processors and 8 GiB available."""
    files = {"/proc/meminfo": "MemTotal: 16777216 kB\nMemAvailable: 8388608 kB"}
    monkeypatch.setattr(
        _machine, "_words", lambda path: files.get(os.path.normpath(path), "").split()
    )
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64))
    _machine._cpu_quota.cache_clear()
    yield files
    _machine._cpu_quota.cache_clear()


CONTAINERS = {
    "none": ("", {}, 64, 2**33),
    "v2 without limits": (
        "0::/",
        {"cpu.max": "max 100000", "memory.max": "max", "memory.current": "5"},
        64,
        2**33,
    ),
    "v2, limited by an ancestor": (
        "0::/pod/app",
        {
            "pod/cpu.max": "250000 100000",
            "pod/memory.max": "1000",
            "pod/memory.current": "700",
            "pod/memory.stat": "anon 500\ninactive_file 150",
            "pod/app/cpu.max": "800000 100000",
            "pod/app/memory.max": "5000",
            "pod/app/memory.current": "600",
        },
        3,
        450,
    ),
    "v2, over its limit": ("0::/", {"memory.max": "10", "memory.current": "12"}, 64, 0),
    "v1, mounted at the root": (
        "5:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc",
        {
            "cpu/cpu.cfs_quota_us": "50000",
            "cpu/cpu.cfs_period_us": "100000",
            "memory/memory.limit_in_bytes": "2000",
            "memory/memory.usage_in_bytes": "900",
            "memory/memory.stat": "inactive_file 1\ntotal_inactive_file 100",
        },
        1,
        1200,
    ),
    "v1 without limits": (
        "5:memory:/\n3:cpu:/",
        {
            "cpu/cpu.cfs_quota_us": "-1",
            "cpu/cpu.cfs_period_us": "100000",
            "memory/memory.limit_in_bytes": "9223372036854771712",
            "memory/memory.usage_in_bytes": "900",
        },
        64,
        2**33,
    ),
}


@on_linux
@pytest.mark.parametrize("container", CONTAINERS)
def test_container_limits(system_files, container):
    system_files["/proc/self/cgroup"], files, cpus, memory = CONTAINERS[container]
    system_files |= {f"{_machine.CGROUP_ROOT}/{name}": text for name, text in files.items()}
    assert (_machine.cpu_count(), _machine.free_memory()) == (cpus, memory)


@on_linux
def test_a_cap_on_the_address_space(system_files, monkeypatch):
    monkeypatch.setattr("resource.getrlimit", lambda _: (5 * 1024, math.inf))
    system_files["/proc/self/status"] = "VmPeak: 4 kB\nVmSize: 3 kB"
    assert _machine.free_memory() == 2 * 1024
