"""The threads behind every kernel."""

import contextlib
import functools
import os
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from _hiercluster.crew import Crew
from hiercluster._options import current_options, thread_count
from hiercluster._progress import ProgressBar

if TYPE_CHECKING:
    from concurrent.futures import ThreadPoolExecutor

__all__ = ["Crew", "start_crew"]

_CALLS_HELPED_AT_ONCE = 4


def start_crew(title: str | None = None) -> Crew:
    """Return the threads for one call, as a context manager. A title allows a progress bar."""
    threads = current_options().threads or _default_threads(int(time.monotonic()))
    return Crew(threads, _hire, None if title is None else ProgressBar(title))


@functools.lru_cache(1)
def _default_threads(_second: int) -> int:
    """Asking the system takes a tenth of a small call, so its answer serves for a second."""
    return thread_count()


@functools.cache
def _pool(worker: int) -> "ThreadPoolExecutor":
    """Each helper's place has a small pool: on a busy machine, one large pool grows per call."""
    from concurrent.futures import ThreadPoolExecutor

    return ThreadPoolExecutor(_CALLS_HELPED_AT_ONCE, f"hiercluster-{worker}")


def _hire(serve: Callable[[int], None], worker: int) -> None:
    # At shutdown, or at the system's limit on threads, the caller does the work alone.
    with contextlib.suppress(RuntimeError):
        _pool(worker).submit(serve, worker)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)
