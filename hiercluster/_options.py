"""The settings in force, and what the library reports of itself."""

import contextlib
import operator
import os
from collections.abc import Iterator
from contextvars import ContextVar
from numbers import Real
from typing import NamedTuple

import _hiercluster
from hiercluster import _machine

MAX_THREADS = 1024


class Options(NamedTuple):
    threads: int | None = None
    memory: float | None = None
    progress: bool | None = None


_DEFAULTS = Options()
_current = ContextVar("hiercluster_options", default=_DEFAULTS)
current_options = _current.get


@contextlib.contextmanager
def options(
    *, threads: int | None = None, memory: float | None = None, progress: bool | None = None
) -> Iterator[None]:
    """Change settings inside a ``with`` block, for the calling thread. Results do not change.

    A setting left out keeps its value from the enclosing block.

    Parameters
    ----------
    threads : int, optional
        Threads per call. By default ``OMP_NUM_THREADS``, or the CPUs that the process may use.
    memory : float, optional
        Bytes that a call may use beyond its input. By default, what the machine or container has
        free.
    progress : bool, optional
        Whether long work shows a bar. By default it does on a terminal or in a notebook.
    """
    if threads is not None:
        if not hasattr(threads, "__index__"):
            raise TypeError(f"threads must be a whole number, not {threads!r}.")
        threads = operator.index(threads)
        if not 1 <= threads <= MAX_THREADS:
            raise ValueError(f"threads must be between 1 and {MAX_THREADS}, not {threads}.")
    if memory is not None:
        if not isinstance(memory, Real):
            raise TypeError(f"memory must be a number of bytes, such as 2e9, not {memory!r}.")
        if not memory > 0:
            raise ValueError(f"memory must be a positive number of bytes, not {memory}.")
    if progress not in (None, True, False):
        raise TypeError(f"progress must be True or False, not {progress!r}.")

    outer = current_options()
    token = _current.set(
        Options(
            threads or outer.threads,
            memory or outer.memory,
            outer.progress if progress is None else progress,
        )
    )
    try:
        yield
    finally:
        _current.reset(token)


def thread_count() -> int:
    if threads := current_options().threads:
        return threads
    outermost = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(int(outermost) if outermost.isdecimal() else 0, MAX_THREADS) or _machine.cpu_count()


def show_config() -> None:
    """Print the version, the instruction set in use and the number of threads."""
    from importlib.metadata import version

    available = ", ".join(_hiercluster.available_isas)
    print(f"hiercluster {version('hiercluster')}")
    print(f"instruction set: {_hiercluster.isa} (available: {available})")
    print(f"threads: {thread_count()}")
