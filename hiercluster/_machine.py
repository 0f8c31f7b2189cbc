"""The processors and memory that this process may use, container limits included."""

import functools
import math
import os
import sys
from collections.abc import Iterator

CGROUP_ROOT = "/sys/fs/cgroup"
# The limit, the usage and the page cache that could be dropped, in cgroups v2 and v1.
_MEMORY_FILES = [
    ("", "memory.max", "memory.current", "inactive_file"),
    ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
]


def cpu_count() -> int:
    if sys.platform == "linux":
        return min(len(os.sched_getaffinity(0)), _cpu_quota())
    return os.cpu_count() or 1


def free_memory() -> float:
    """Bytes that the process can still take without swapping or being killed."""
    if sys.platform == "linux":
        import resource

        free = [1024.0 * _field("/proc/meminfo", "MemAvailable:"), *_container_headroom()]
        address_space = resource.getrlimit(resource.RLIMIT_AS)[0]
        if address_space != resource.RLIM_INFINITY:
            free.append(address_space - 1024 * _field("/proc/self/status", "VmSize:"))
        return max(min(free), 0)
    elif sys.platform == "win32":
        import ctypes

        status = (ctypes.c_uint64 * 8)(64)  # MEMORYSTATUSEX, which starts with its own size.
        ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        return float(status[2])
    else:
        # macOS keeps little memory idle and compresses the rest on demand.
        return 0.5 * os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def _words(path: str) -> list[str]:
    try:
        with open(path) as file:
            return file.read().split()
    except OSError:
        return []


def _field(path: str, name: str, default: float = math.inf) -> float:
    words = _words(path)
    return int(words[words.index(name) + 1]) if name in words else default


def _cgroups(controller: str) -> Iterator[str]:
    """The folders of this process's control group and its ancestors; "" is cgroups v2."""
    for line in _words("/proc/self/cgroup"):
        controllers, _, path = line.partition(":")[2].partition(":")
        if controller in controllers.split(","):
            parts = path.rstrip("/").split("/")
            for depth in range(len(parts)):
                yield os.path.join(CGROUP_ROOT, controller, *parts[: depth + 1])


def _container_headroom() -> Iterator[float]:
    for controller, limit_file, usage_file, cache in _MEMORY_FILES:
        for folder in _cgroups(controller):
            limit, usage = _words(f"{folder}/{limit_file}"), _words(f"{folder}/{usage_file}")
            if limit and usage and limit != ["max"]:
                yield int(limit[0]) - int(usage[0]) + _field(f"{folder}/memory.stat", cache, 0)


@functools.cache
def _cpu_quota() -> int:
    quotas = [_words(f"{folder}/cpu.max") for folder in _cgroups("")]
    quotas += [
        _words(f"{folder}/cpu.cfs_quota_us") + _words(f"{folder}/cpu.cfs_period_us")
        for folder in _cgroups("cpu")
    ]
    limits = [math.ceil(int(q[0]) / int(q[1])) for q in quotas if q and q[0].isdecimal()]
    return min(limits, default=sys.maxsize)
